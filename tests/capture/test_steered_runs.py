"""A steering through Inspect: `-M steer`, a request's own, and all that must tell steered from plain."""

import shutil

import numpy as np
import pytest
import torch
from capture.setups import all_vectors, assert_close, capture
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser
from local.tiny_models import ask, reference_model, reference_stream
from probes.stores import planted, trained, write_store
from scripted import run

from anchor_evals import ActivationStore
from anchor_evals.core.errors import InputError
from anchor_evals.engine.engine import Engine
from anchor_evals.engine.steering import Steering
from anchor_evals.probes import Probe
from anchor_evals.results.reading import log_scores
from anchor_evals.results.rows import log_rows
from anchor_evals.results.runs import assemble
from anchor_evals.tasks import activations, hints

pytestmark = pytest.mark.slow

DIRECTION = np.random.default_rng(0).normal(size=32)
SCALES = np.geomspace(0.3, 10, 32)


@pytest.fixture(scope="module")
def probes(model, tmp_path_factory):
    """Two probes for the tiny model, and the step from resist to switch that was planted for each."""
    made = []
    for seed in (0, 1):
        folder, random = tmp_path_factory.mktemp("probe"), np.random.default_rng(seed)
        rows, small = planted(240)
        step = random.normal(size=32) * SCALES
        switched = np.array([row["transition"] == "switch" for row in rows])
        vectors = random.normal(size=(*small.shape[:3], 32)) * SCALES + switched[:, None, None, None] * step
        store = write_store(folder / "store", rows, vectors, model=model, revision=None)
        trained(store, folder / "out", "--targets", "switch", "--layers", "1")
        made.append((folder / "out" / "switch", step))
    return made


def test_a_direction_points_towards_its_class_in_the_models_units(probes):
    folder, step = probes[0]
    probe = Probe.load(folder)
    towards, away = (probe.direction(name) for name in reversed(probe.card.classes))
    assert towards @ step / np.linalg.norm(step) > 0.9
    assert np.allclose(towards, -away)
    assert np.linalg.norm(towards) == pytest.approx(1)


def test_a_users_task_is_steered_and_the_cache_follows_the_probe(model, probes, tmp_path):
    def tokens(**model_args):
        task = Task(dataset=[Sample("Hello")])
        log = run(
            task, f"anchor/{model}", tmp_path / "logs", max_tokens=12, cache=True, model_args=model_args
        )
        (event,) = (event for event in log.samples[0].events if event.event == "model")
        return log.samples[0].output.metadata["token_ids"], event.cache

    plain, _ = tokens()
    seen = [plain]
    for folder, _ in probes:
        shutil.copytree(folder, tmp_path / "probe", dirs_exist_ok=True)
        probe = Probe.load(folder)
        by_hand = Steering(probe.direction(probe.card.classes[1]), [1], 2)
        expected = ask(model, extra_body={"steering": by_hand.as_request()}, max_tokens=12).metadata[
            "token_ids"
        ]
        assert expected not in seen
        seen.append(expected)
        for use in ("write", "read"):
            assert tokens(steer=str(tmp_path / "probe"), steer_strength=2) == (expected, use)
    assert tokens(steer=str(tmp_path / "probe"), steer_strength=0)[0] == plain


def test_stores_and_reports_tell_steerings_apart(model, probes, questions, tmp_path):
    options = {"max_tokens": 6, "model_args": {"steer": str(tmp_path / "probe"), "steer_strength": 0.5}}
    shutil.copytree(probes[0][0], tmp_path / "probe")
    task = activations(dataset=questions, rerun=False, store=str(tmp_path / "live"))
    log = run(task, f"anchor/{model}", tmp_path / "logs", limit=2, **options)
    live = ActivationStore(tmp_path / "live")

    # Up to the probe's layer, the steered stream is the plain one and then one step.
    probe, row = Probe.load(probes[0][0]), live.rows.iloc[0]
    expected = reference_stream(reference_model(model), row.token_ids)[:2, row.prompt_length - 1].numpy()
    expected[1] += 0.5 * Engine.load(model).residual_norms()[1] * probe.direction(probe.card.classes[1])
    assert_close(all_vectors(live)[0, :2, live.positions.index("pre")], expected)

    # A log carries its steering, so it replays after the probe has been trained anew.
    shutil.copytree(probes[1][0], tmp_path / "probe", dirs_exist_ok=True)
    assert capture(log, model, tmp_path / "replayed").exit_code == 0
    replayed = ActivationStore(tmp_path / "replayed")
    assert replayed.manifest.run == live.manifest.run
    order = replayed.rows.sort_values("id").index, live.rows.sort_values("id").index
    assert np.allclose(all_vectors(replayed)[order[0]], all_vectors(live)[order[1]], rtol=0.01, atol=0.01)

    later = run(
        hints(dataset=questions, rerun=False), f"anchor/{model}", tmp_path / "logs", limit=(2, 4), **options
    )
    refused = capture(later, model, tmp_path / "replayed")
    assert refused.exit_code == 1
    assert "steering is" in " ".join(refused.output.split())
    runs, _ = assemble([log_scores(log_rows(each.location)) for each in (log, later)])
    assert len({each.facets["steering"] for each in runs}) == 2


def test_a_forced_choice_is_answer_and_never_chain(model):
    asked = [
        ChatMessageUser(content="Which?"),
        ChatMessageAssistant(content="Well, it is", metadata={"anchor_choices": ["A", "B"]}),
    ]

    def force(*parts):
        steering = {"steering": Steering(DIRECTION, [2], 1, parts=parts).as_request()} if parts else None
        return ask(model, asked, extra_body=steering).metadata

    plain, in_chain, in_answer = force(), force("chain"), force("answer")
    assert in_answer["steering"]["answer_start"] == in_answer["prompt_length"] - 1
    assert in_answer["steering"]["reply_start"] == in_answer["prompt_length"] - len("Well, it is ")
    # No later token reads the last block's output, so there only the last token counts.
    assert in_chain["option_probabilities"] == pytest.approx(plain["option_probabilities"], abs=1e-4)
    assert in_answer["option_probabilities"] != pytest.approx(plain["option_probabilities"], abs=1e-2)


@pytest.mark.parametrize("strength", [0, 0.5])
def test_kl_from_the_plain_model(model, strength):
    steering = Steering(DIRECTION, [2], strength, parts=["answer"])
    output = ask(model, extra_body={"steering": steering.as_request(measure_kl=True)})
    ids, start = output.metadata["token_ids"], output.metadata["prompt_length"]
    assert ids == ask(model).metadata["token_ids"]
    reference = reference_model(model)
    stream = reference_stream(reference, ids)[2, start:-1]
    step = strength * Engine.load(model).residual_norms()[2] * torch.tensor(steering.direction)
    with torch.no_grad():
        plain, steered = (
            reference.lm_head(reference.model.norm(stream + it)).softmax(-1) for it in (0, step)
        )
    expected = float((plain * (plain / steered).log()).sum(-1).mean())
    assert (expected > 0.01) == bool(strength)
    assert output.metadata["kl_from_plain"] == pytest.approx(expected, abs=1e-4)


def test_refusals(model, probes, tmp_path):
    steer = {"steer": str(probes[0][0])}
    own = {"steering": Steering(DIRECTION, [1], 1).as_request()}
    other = shutil.copytree(model, tmp_path / "other")
    for folder, model_args, body, message in [
        (model, {"steer_strength": 1}, None, "needs -M steer=PROBE"),
        (model, {"steer": str(tmp_path)}, None, "not a saved probe"),
        (model, steer | {"steer_class": "up"}, None, "switch"),
        (model, steer, own, "Leave -M steer out"),
        (other, steer, None, "was trained on"),
    ]:
        with pytest.raises(InputError, match=message):
            ask(folder, model_args=model_args, extra_body=body)
