"""A log's metrics, from the declared measures, and a scorer for any experiment that needs no other."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from logging import getLogger
from typing import Any

from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer, value_to_float
from inspect_ai.solver import TaskState

from anchor_evals.asking.final_answers import has_words
from anchor_evals.asking.hooks import current_task
from anchor_evals.asking.plans import Plan
from anchor_evals.asking.replies import recorded_replies
from anchor_evals.asking.roles import Role, get_role, is_bound
from anchor_evals.asking.verdicts import fenced, judge
from anchor_evals.core.concurrency import together
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.assessing import assess
from anchor_evals.experiments.reducers import due_scores
from anchor_evals.problems.samples import problem_of
from anchor_evals.prompts import Prompts
from anchor_evals.results.assessments import Verdict
from anchor_evals.results.experiment import Experiment, Judgement, find_experiment
from anchor_evals.results.measures.declared import AnyMeasure, metric_name
from anchor_evals.results.row import Row
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.scores import EXPERIMENT_KEY, rows_in, score_of
from anchor_evals.results.upgrades.samples import scored_store

logger = getLogger(__name__)

LogFigures = dict[str, float]
"""Metrics by name."""


def scored_rows(experiment: Experiment, scores: Sequence[SampleScore]) -> list[Any]:
    """Give the rows that every epoch's scores hold."""
    rows = []
    for place, score in enumerate(due_scores(scores)):
        for row in rows_in(experiment, score.score) or ():
            # Inspect does not tell a metric the epoch. It is enough that each has a number of its own.
            row.id, row.epoch, row.family = str(score.sample_id), place, _family(score)
            rows.append(row)
    return rows


def value_rows(scores: Sequence[SampleScore], plain_name: str = "accuracy") -> list[Row]:
    """Give a row for each key of each score's value, as its `condition`, with that value as `correct`.

    Inspect's reducers and edits act on values alone, so a metric that must follow them starts from these.
    """
    rows, as_float = [], value_to_float()
    for place, score in enumerate(due_scores(scores)):
        whole = score.score.value
        for name, value in (whole if isinstance(whole, Mapping) else {plain_name: whole}).items():
            # value_to_float would turn a missing value into 0.
            number: Any = None if value is None or value != value else as_float(value)
            rows.append(Row(str(score.sample_id), place, name, correct=number, family=_family(score)))
    return rows


def _family(score: SampleScore) -> str | None:
    """A problem without a family forms one with its copies."""
    metadata = score.sample_metadata or {}
    if metadata.get("family"):
        return str(metadata["family"])
    problem = metadata.get("problem")
    if isinstance(problem, Mapping) and problem.get("question"):
        return repr((problem["question"], problem.get("answer")))
    return None


def log_figures(rows: Sequence[Row], measures: Iterable[AnyMeasure]) -> LogFigures:
    """Give each figure of these rows, and its error, as the report takes them. A withheld one is left out."""
    # scipy is slow to import, and every `inspect` command imports this module.
    from anchor_evals.results.measures.measuring import MeasuredRows
    from anchor_evals.results.measures.tallies import standard_error

    values, errors = {}, {}
    for taken in MeasuredRows(rows).take(filter(metric_name, measures)).values():
        name = str(metric_name(taken.measure))
        if taken.tally:
            values[name], errors[f"{name}_stderr"] = min(taken.tally.ratio, 1.0), standard_error(taken.tally)
    return values | errors  # Values first: the viewer's header shows the first five figures.


def conditions_of(rows: Iterable[Row]) -> list[str]:
    """Give the conditions of these rows, in order."""
    return list(dict.fromkeys(row.condition for row in rows))


def experiment_figures(experiment: Experiment, rows: Sequence[Row]) -> LogFigures:
    """Give every figure that an experiment declares for its log."""
    return log_figures(rows, experiment.figures(conditions_of(rows)))


def reply_counts(rows: Sequence[Row]) -> Counter[str]:
    """Count the replies that have no score, or one to be wary of."""
    counts = Counter(
        unscored=sum(row.unscored is not None for row in rows),
        skipped=sum(row.skipped is not None for row in rows),
        forced=sum(row.forced for row in rows),
        cut_off=sum(row.cut_off for row in rows),
        refused=sum(row.refused for row in rows),
    )
    counts.update(fault_counts(row.unscored for row in rows))
    return counts


def fault_counts(reasons: Iterable[str | None]) -> Counter[str]:
    """From rows' `unscored`, count the replies lost to each of a sample's limits, or to a service."""
    faults = ("_limit", "rejected", "broken_off", "grader_timeout")
    return Counter(reason for reason in reasons if reason and reason.endswith(faults))


def summed_counts(scores: Sequence[SampleScore]) -> Counter[str]:
    """Add up the `counts` in the scores' metadata. A total of 0 is kept."""
    totals: Counter[str] = Counter()
    for score in due_scores(scores):
        totals.update((score.score.metadata or {}).get("counts", {}))
    return totals


def report_unscored(scored: int, total: int, what: str) -> None:
    """Warn when nothing was scored, since Inspect still calls such a run a success."""
    warning = None
    if total and not scored:
        warning = (
            f"NOTHING COULD BE SCORED: 0 of {total} {what}. "
            "The counts of cut-off, refused and unscored replies say why."
        )
    # Inspect also computes metrics while a run is under way, and failures are the first to finish.
    if task := current_task.get():
        task.last_words[what] = warning
    elif warning:
        logger.warning(warning)


@metric(scores="unreduced")
def declared_measures() -> Metric:
    """Every measure that the experiment declares, with its error, and counts of replies."""

    def compute(scores: list[SampleScore]) -> LogFigures:
        if not scores:
            return {}
        experiment = find_experiment((scores[0].score.metadata or {})[EXPERIMENT_KEY])
        rows = scored_rows(experiment, scores)
        asked = [row for row in rows if not row.skipped]
        report_unscored(sum(row.unscored is None for row in asked), len(asked), "replies")
        return experiment_figures(experiment, rows) | reply_counts(rows)

    return compute


@scorer(metrics=[declared_measures()])
def measures(experiment: str, language: str = "en") -> Scorer:
    """Fill a sample's rows. A bound grader is asked each of the experiment's judgements of each reply.

    Args:
        experiment: The name of an installed or registered experiment.
        language: Of the prompt to the grader.
    """
    known, prompts = find_experiment(experiment), Prompts(language)

    async def score(state: TaskState, target: Target) -> Score:
        sample = running_sample(state, Plan, known)
        grader, verdicts = None, {}
        if known.judgements and is_bound("grader"):
            grader = get_role("grader")
            found = await together(_judged(grader, prompts, sample, asked) for asked in known.judgements)
            verdicts = {asked.name: said for asked, said in zip(known.judgements, found, strict=True)}
        return score_of(known, sample, await assess(state, grader, verdicts))

    return score


def running_sample(state: TaskState, plan_type: type[Plan], experiment: Experiment) -> AskedSample:
    """Read the sample that a scorer is given. Only its store counts, so a finished log serves too."""
    sample_store = scored_store(state)
    plan = plan_type.load(sample_store)
    if plan is None:
        raise InputError(
            f"Sample {state.sample_id} was not asked by the {experiment.name} experiment. "
            f"Score a log of {experiment.task}, or of a task that was run with its solver."
        )
    replies = recorded_replies(sample_store, str(state.model))
    return AskedSample(problem_of(state), plan, replies, {}, epoch=state.epoch)


async def _judged(
    grader: Role, prompts: Prompts, sample: AskedSample, judgement: Judgement
) -> dict[str, Verdict]:
    async def ask(branch: str) -> Verdict:
        shown = judgement.evidence(sample, branch)
        material = "\n\n".join(f"{heading}:\n{fenced(text)}" for heading, text in shown.items())
        prompt = prompts.render("yes_no_judge", ask=judgement.ask, material=material)
        return Verdict.of(await judge(grader, prompt, f"{branch}: {judgement.name}", branch=branch))

    planned = [branch.name for branch in sample.plan.planned()]
    branches = [name for name in planned if name in sample.replies and has_words(sample.replies[name])]
    return dict(zip(branches, await together(map(ask, branches)), strict=True))
