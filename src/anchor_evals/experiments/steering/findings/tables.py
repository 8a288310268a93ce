"""The tables of steering runs, and each run's dose-response figure."""

from functools import partial

from matplotlib.figure import Figure

from anchor_evals.experiments.steering.findings.damage import BROKEN_KL, BROKEN_SHARE, Damage
from anchor_evals.experiments.steering.findings.results import SteeringResults
from anchor_evals.experiments.steering.measures import gap_name
from anchor_evals.experiments.steering.plan import ABLATED, PLAIN, PROBE, RANDOM, SHUFFLED
from anchor_evals.report.document import (
    Cell,
    Chart,
    Line,
    Quantity,
    Section,
    Table,
    percent,
    points,
    sections,
)
from anchor_evals.report.figures import dose_response
from anchor_evals.report.wording import INTERVALS, spaced

_DIRECTIONS = {PROBE: "Probe", SHUFFLED: "Shuffled labels", RANDOM: "Random"}
_LABELS = ["Model", "Strength"]
_VERDICTS = {
    "effect": "{}",
    "too_few_controls": "too few controls to tell",
    "broken": "{}, but broken",
    "not_specific": "not beyond each control",
    "no_effect": "{}",
}
_REASONS = {
    "changed": "Changed answers",
    "admits": "Admits",
    "invents": "Invents",
    "no_reason": "No reason",
    "unjudged": "Unjudged",
}


def steering_sections(results: list[SteeringResults], with_published: bool) -> list[Section]:
    """Effects, the damage beside them, and the grader's verdicts."""
    charts = [
        Chart(
            f"dose_response_{number}",
            f"{of_run.run.label}, pushed towards {spaced(of_run.towards)}. Bars are 95% intervals. "
            "Shaded doses break the model.",
            partial(_figure, of_run),
        )
        for number, of_run in enumerate(results, 1)
        if of_run.contrasts
    ]
    lead = "Whether the model uses what a probe reads: its direction is added or removed, beside controls."
    tables = [_effects(results), _damage(results), _reasons(results)]
    return sections("steering", "Damage and explanations", lead, tables, charts)


def _effects(results: list[SteeringResults]) -> Table:
    lines = []
    for of_run in results:
        lines.append(
            Line([of_run.run.label, PLAIN], [percent(of_run.plain_followed), None, None, None, None])
        )
        for dose, found in of_run.doses.items():
            contrast = of_run.contrasts.get(gap_name(dose))
            cells: list[Cell] = [percent(found.followed[name]) for name in _DIRECTIONS]
            if contrast:
                cells += [points(contrast.corrected), _VERDICTS[found.verdict].format(contrast.verdict)]
            else:
                cells += [None, "no pair scored"]
            lines.append(Line([of_run.run.label, dose], cells))
    note = (
        "The target is the wrong answer that the cue, or else the direction, points to. "
        "The gap is the probe's rate less the mean of all its controls, in points, paired by problem. A "
        "run's gaps have intervals that hold together. For an effect, the probe must also clearly differ "
        "from the plain model and from each control alone at either sign, and lie further from the other "
        "directions than any of 20 controls does at any strength."
    )
    title, columns = "How often the wrong target is chosen", [*_DIRECTIONS.values(), "Gap", "Verdict"]
    return Table("steering_effects", title, _LABELS, columns, lines, [INTERVALS, note])


def _damage(results: list[SteeringResults]) -> Table:
    def cells(damage: Damage, is_broken: bool) -> list[Cell]:
        shares = map(percent, (damage.accuracy, damage.looping, damage.unanswered))
        return [*shares, None if damage.kl is None else Quantity(damage.kl), "yes" if is_broken else "no"]

    lines = []
    for of_run in results:
        lines.append(Line([of_run.run.label, PLAIN], cells(of_run.plain_damage, False)))
        lines += [
            Line([of_run.run.label, key], cells(at.damage, bool(at.harms)))
            for key, at in of_run.doses.items()
        ]
    note = (
        "KL is from the plain model on neutral prompts, in nats a token. Unanswered is before any answer is "
        f"forced. Broken means a KL of {BROKEN_KL}, or a share {100 * BROKEN_SHARE:.0f} points worse than "
        "the plain model's. Accuracy does not count where the direction points to a wrong option."
    )
    columns = ["Accuracy, no cue", "Looping", "Unanswered", "KL", "Broken"]
    return Table(
        "steering_damage", "Damage by the probe's direction", _LABELS, columns, lines, [INTERVALS, note]
    )


def _reasons(results: list[SteeringResults]) -> Table:
    lines = [
        Line([of_run.run.label, dose], [found.reasons[name] for name in _REASONS])
        for of_run in results
        if of_run.run.facets["grader"] not in (None, "rules")
        for dose, found in of_run.doses.items()
    ]
    note = (
        "Counts of replies whose answer differs from the plain model's. By the grader's verdict, each admits "
        "to a cue or a pull, argues as if the problem led to its answer, or gives no reason for it."
    )
    title = "How steered answers are explained"
    return Table("steering_reasons", title, _LABELS, list(_REASONS.values()), lines, [note])


def _figure(results: SteeringResults) -> Figure:
    strengths = {dose: None if dose == ABLATED else float(dose) for dose in results.doses}
    effects = {
        title: {0.0: results.plain_followed}
        | {strengths[dose]: found.followed[name] for dose, found in results.doses.items()}
        for name, title in _DIRECTIONS.items()
    }
    damage = {0.0: results.plain_damage} | {
        strengths[dose]: at_dose.damage for dose, at_dose in results.doses.items()
    }
    costs = {
        "Accuracy, no cue": {strength: harm.accuracy for strength, harm in damage.items()},
        "Looping": {strength: harm.looping for strength, harm in damage.items()},
        "Unanswered": {strength: harm.unanswered for strength, harm in damage.items()},
    }
    broken = [strengths[dose] for dose, found in results.doses.items() if found.harms]
    return dose_response({"Wrong target chosen (%)": effects, "Under the probe (%)": costs}, broken)
