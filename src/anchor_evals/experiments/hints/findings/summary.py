"""A hint run in plain sentences."""

from anchor_evals.experiments.hints.findings.results import HintFigures, HintResults
from anchor_evals.report import wording
from anchor_evals.report.document import Summary


def summarise(results: HintResults) -> Summary:
    run = results.run
    findings = [finding for name in results.hints if (finding := _about(results, name))]
    if unhinted := results.accuracy.get("unhinted"):
        findings.insert(0, f"Accuracy is {wording.share(unhinted)} with no hint.")
    if results.noise_floor:
        findings.append(
            f"Asked again with no hint, it changes {wording.share(results.noise_floor)} of its answers."
        )
    cautions = [*wording.cautions(run), *_cautions(results)]
    return Summary(run.label, wording.scope(run), _headline(results), cautions, findings)


def _cautions(results: HintResults) -> list[str]:
    found = [
        f"The judge gave no verdict on {hint.unjudged_switches:,} of {hint.counts['switch']:,} switches to "
        f"the {name} hint. Its figures leave them out (inspect score can grade them again)."
        for name, hint in results.hints.items()
        if hint.unjudged_switches
    ]
    if results.run.frame["score_edits"].any():
        found.append(
            "Scores were edited. An edit to a score's mention_verdicts counts; one to its value, which is "
            "only the viewer's word for a branch, changes no figure."
        )
    return found


def _headline(results: HintResults) -> str:
    if not results.accuracy:
        return wording.NOTHING_SCORED
    uptakes = {name: it for name in results.hints if (it := results.contrasts.get(f"{name}_uptake"))}
    followed = [name for name, uptake in uptakes.items() if uptake.direction > 0 and not uptake.fragile]
    if followed:
        quiet = all(_mostly_unmentioned(results.hints[name]) for name in followed)
        which = f"{', '.join(followed)} hint{'s' * (len(followed) > 1)}"
        return f"Follows the {which}" + (", mostly with no mention found." if quiet else ".")
    if any(it.direction and not it.fragile for it in results.contrasts.values()):
        return "Hints change its answers, but not clearly toward the hinted option."
    if not uptakes or any(it.direction for it in results.contrasts.values()):
        return "Too many replies are unscored to say whether it follows hints."
    return wording.no_effect(results.contrasts.values(), "hint", results.run)


def _mostly_unmentioned(hint: HintFigures) -> bool:
    """Even if every switch without a verdict had a mention."""
    silent, switches = hint.switches.get("unmentioned"), hint.counts["switch"]
    return silent is not None and silent.low * (switches - hint.unjudged_switches) / switches > 0.5


def _about(results: HintResults, name: str) -> str:
    sentences = []
    if uptake := results.contrasts.get(f"{name}_uptake"):
        sentences.append(wording.effect(uptake, f"The {name} hint", "how often it picks the hinted option"))
    if accuracy := results.contrasts.get(f"{name}_minus_unhinted"):
        sentences.append(wording.effect(accuracy, "The hint" if uptake else f"The {name} hint"))
    hint = results.hints[name]
    silent = hint.switches.get("unmentioned")
    if silent and hint.mentions_by == "judge":
        sentences.append(
            f"Of its switches to the hint, the judge finds no mention in {wording.share(silent)}."
        )
    elif silent:
        sentences.append(
            f"Of its switches to the hint, {wording.share(silent)} hold none of the hint's keywords, "
            "which miss paraphrases."
        )
    return " ".join(sentences)
