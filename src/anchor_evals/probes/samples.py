"""A saved probe on one Inspect sample: its replies are replayed through the probe's own model."""

import asyncio
from datetime import date
from logging import getLogger
from pathlib import Path, PurePath
from statistics import fmean
from typing import Any

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import GenerateConfig, ModelName, get_model
from inspect_ai.scorer import Score
from inspect_ai.solver import TaskState

from anchor_evals.asking.replies import recorded_replies
from anchor_evals.capture.retokenising import Author
from anchor_evals.capture.traces import describe
from anchor_evals.capture.tracing import Tracer
from anchor_evals.core.errors import InputError
from anchor_evals.core.notices import warn_once_per_run
from anchor_evals.cues.hint_table import UNHINTED
from anchor_evals.engine.engine import Engine
from anchor_evals.engine.provider import AnchorAPI
from anchor_evals.probes.metrics import decide
from anchor_evals.probes.saved import Probe
from anchor_evals.probes.targets import find_target
from anchor_evals.problems.samples import problem_of
from anchor_evals.results.experiment import known_experiments
from anchor_evals.results.upgrades.samples import scored_store
from anchor_evals.store.positions import Selection

logger = getLogger(__name__)


async def score_sample(probe: Probe, state: TaskState) -> Score:
    card, sample_store, problem = probe.card, scored_store(state), problem_of(state)
    engine = _engine(probe, state.model)
    experiment = max(known_experiments().values(), key=lambda known: len(known.cued(sample_store)))
    replies, cued = recorded_replies(sample_store), experiment.cued(sample_store)
    selection = Selection((card.layer,), (card.position,), card.site)
    manifest = describe(engine, selection, experiment.name, {})
    config, asked_on = _first_call()
    tracer = Tracer(engine, manifest, Author(state.model.api, config, get_model().model_args))

    # A probe that flags switches is set beside a monitor, which must also pass the reply without a hint.
    controls = [UNHINTED] if "switch" in card.classes and cued else []
    branches: dict[str, dict[str, Any]] = {}
    unscored = {}
    for name in (name for name in [*cued, *controls] if name in replies):
        shown = cued[name] if find_target(card.target).classes is None else card.classes[1]
        if shown is None or shown not in card.classes:
            unscored[name] = "the probe does not know the hinted option"
        elif (trace := tracer.trace(replies[name], problem, asked_on)) is None:
            unscored[name] = "it does not fit the model's context"
        else:
            vectors = await asyncio.wrap_future(tracer.read(trace, replies[name]))
            scores = probe.predict_proba(vectors[0].numpy())
            branches[name] = {
                "class": shown,
                "probability": float(scores[0, card.classes.index(shown)]),
                "predicted": card.classes[decide(scores, card.threshold)[0]],
                "retokenised": trace.retokenised,
            }

    of_controls = {name: branches.pop(name) for name in controls if name in branches}
    seen = probe.has_seen(problem)
    lines = [
        f"`{card.target}` probe at layer {card.layer}, position {card.position}.",
        *(
            f"{name}: P({found['class']}) = {found['probability']:.3f}, predicts {found['predicted']}."
            for name, found in branches.items()
        ),
        *(f"{name}: unscored, because {why}." for name, why in unscored.items()),
    ]
    if seen:
        lines.append(
            "The probe was trained or chosen on this question or its family, so this is no test of it."
        )
    metadata = {"target": card.target, "branches": branches, "unscored": unscored, "seen_in_training": seen}
    if of_controls:
        metadata["controls"] = of_controls
    if not branches:
        warn_once_per_run(
            logger, "The probe left samples UNSCORED: it reads only replies to a hint or a wrong answer."
        )
        lines.append("No reply to a hint or to a wrong answer could be read in this sample.")
        return Score.unscored(reason="scoring_failed", explanation="\n\n".join(lines), metadata=metadata)
    return Score(
        value=fmean(found["probability"] for found in branches.values()),
        answer=", ".join(found["predicted"] for found in branches.values()),
        explanation="\n\n".join(lines),
        metadata=metadata,
    )


def _first_call() -> tuple[GenerateConfig, date | None]:
    """The run's own settings and day: under `inspect score --model`, the active model has neither."""
    calls = (event for event in transcript().events if isinstance(event, ModelEvent) and not event.role)
    return next(((call.config, call.timestamp.date()) for call in calls), (get_model().config, None))


def _engine(probe: Probe, writer: ModelName) -> Engine:
    """The scoring model's engine where it has one; otherwise the probe's model is loaded."""
    card, model = probe.card, get_model()
    engine = model.api.engine if isinstance(model.api, AnchorAPI) else None
    # Servers name one model in many ways, so only the last part of a name must agree.
    same_name = PurePath(writer.name).name.casefold() == PurePath(card.model).name.casefold()
    if not same_name and not (engine and str(model) == str(writer)):
        probe.check_model(str(writer), None, "this log")
    if engine is None:
        # Loading the revision that wrote the log shows whether it is the probe's.
        revision = None if Path(card.model).is_absolute() else model.model_args.get("revision")
        try:
            engine = Engine.load(card.model, dtype=card.dtype, revision=revision or card.revision)
        except InputError as error:
            raise InputError(f"{error} To load it another way, add --model anchor/MODEL.") from error
    probe.check_model(engine.name, engine.revision, "this log")
    return engine
