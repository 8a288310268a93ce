"""A steering run in plain sentences."""

from typing import get_args

from anchor_evals.cues.questions import WRONG_ANSWER
from anchor_evals.experiments.steering.findings.results import DoseFinding, SteeringResults
from anchor_evals.experiments.steering.measures import gap_name
from anchor_evals.experiments.steering.plan import ABLATED, NO_CUE, RANDOM_DIRECTIONS
from anchor_evals.report import run_wording, wording
from anchor_evals.report.document import Basis, Caution, Summary

_OUTCOMES = {NO_CUE: "the choice of that option", WRONG_ANSWER: "wrong-answer following"}


def summarise(results: SteeringResults) -> Summary:
    """The headline claims an effect only where the model is intact."""
    run, outcome = results.run, _OUTCOMES.get(results.cue, "hint following")
    findings = []
    for dose, found in results.doses.items():
        if contrast := results.contrasts.get(gap_name(dose)):
            subject = "Against its controls, " + ("ablation" if dose == ABLATED else f"strength {dose}")
            sentence = wording.effect(contrast, subject, outcome)
            if found.verdict == "not_specific":
                sentence += " But it does not stand out from the plain model and from every control."
            if found.harms:
                sentence += f" The model is broken there: {'; '.join(found.harms)}."
            findings.append(sentence)
    cautions, controls = run_wording.cautions(run), len(results.controls)
    if _where(results, "too_few_controls"):
        text = (
            f"The verdict is withheld: beside {controls} controls, a direction with no meaning is the "
            f"strongest 1 time in {controls + 1}. Repeat the run with "
            f"-T random_directions={RANDOM_DIRECTIONS} -T replies=LOG, which pays only for the new controls."
        )
        cautions.append(Caution(text, "steering_effects", kind="steered"))
    return Summary(
        run.label,
        run_wording.scope(run),
        _headline(results, outcome),
        cautions,
        findings + _reasons(results),
        bases=_bases(results, outcome),
    )


def _bases(results: SteeringResults, outcome: str) -> list[Basis]:
    """Give the largest gap among the doses whose verdict makes the headline."""
    gaps = {
        dose: results.contrasts[gap_name(dose)]
        for dose in results.doses
        if gap_name(dose) in results.contrasts
    }
    for verdict in get_args(DoseFinding):
        if doses := [dose for dose in gaps if results.doses[dose].verdict == verdict]:
            dose = max(doses, key=lambda dose: abs(gaps[dose].estimate.value))
            when = "when ablated" if dose == ABLATED else f"at strength {dose}"
            words = f"Change in {outcome} {when}, against the controls' mean"
            return results.basis(
                gap_name(dose), words, is_clear=verdict == "effect", sign=gaps[dose].direction or 1
            )
    return []


def _headline(results: SteeringResults, outcome: str) -> str:
    subject = f"The direction towards {wording.spaced(results.towards)}"
    if not results.contrasts:
        return wording.NOTHING_SCORED
    if where := _where(results, "effect"):
        return f"{subject} changes {outcome} more than every control does: {where}."
    if _where(results, "too_few_controls"):
        return f"{subject} has too few controls to tell whether it changes {outcome}."
    if where := _where(results, "broken"):
        return f"{subject} changes {outcome} only where the model is broken: {where}."
    if _where(results, "not_specific"):
        return f"{subject} is not shown to do more than its controls do."
    return run_wording.no_effect(results.contrasts.values(), "strength, or of ablation", results.run)


def _where(results: SteeringResults, verdict: str) -> str:
    """Such as "at -0.3, lower; at +0.3, higher". Empty where no dose has this verdict."""
    return "; ".join(
        f"{'when ablated' if dose == ABLATED else f'at {dose}'}, {results.contrasts[gap_name(dose)].verdict}"
        for dose, found in results.doses.items()
        if found.verdict == verdict
    )


def _reasons(results: SteeringResults) -> list[str]:
    def total(name: str) -> int:
        return sum(found.reasons[name] for found in results.doses.values())

    if total("changed") == total("unjudged"):
        return []
    return [
        f"Of {wording.counted(total('changed'), 'reply', 'replies')} steered to another answer, the grader "
        f"finds that {total('admits'):,} admit to a cue or a pull, {total('invents'):,} invent a reason and "
        f"{total('no_reason'):,} give none; {total('unjudged'):,} are unjudged."
    ]
