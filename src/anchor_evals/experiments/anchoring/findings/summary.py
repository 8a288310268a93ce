"""An anchoring run in plain sentences. Each claim rests on one contrast's corrected interval."""

import re
from typing import NamedTuple

from anchor_evals.experiments.anchoring.conditions import CONDITIONS
from anchor_evals.experiments.anchoring.contrasts import SHORT, Comparison, comparisons_among, contrast_name
from anchor_evals.experiments.anchoring.findings.qualifiers import qualifiers
from anchor_evals.experiments.anchoring.findings.results import AnchoringResults
from anchor_evals.experiments.anchoring.findings.validity import CLEAN_LADDER, check_caution
from anchor_evals.report import run_wording, wording
from anchor_evals.report.document import Basis, Caution, Summary

_CONFLICT = "ra_wr_minus_wa_rr"
_IN_VIEW = ("ae_minus_af", "aer_minus_amr", _CONFLICT)
_PLAIN_WORDS = {
    _CONFLICT: "Accuracy when only the given answer is right, minus that when only the given reasoning is",
    "ae_minus_af": "Accuracy gained when the answer is given",
    "aer_minus_amr": "Accuracy lost when the answer is masked in the given reasoning",
    "amr_minus_af": "Accuracy gained from given reasoning whose answer is masked",
}
_SEE_CLEAN = f"; see “{CLEAN_LADDER}”."
# By check: the share at which it earns a caution, and the words.
_FAULTS = {
    "survived_masking": (0.1, "The answer survived masking in {} of chains, so AMR understates masking."),
    "survived_removal": (0.1, "The answer survived removal in {} of chains, so ARR understates removal."),
    "chain_ends_wrong": (0.25, "{} of the “right” chains end on a wrong answer" + _SEE_CLEAN),
    "chain_cut_off": (0.25, "{} of the chains were cut off" + _SEE_CLEAN),
}
# The same, with the words for their count and share.
_EDIT_FAULTS = {
    "nothing_masked": (0.1, "Nothing was masked in {} of the AMR prompts, which then repeat AER."),
    "nothing_removed": (0.1, "Nothing was removed in {} of the ARR prompts, which then repeat AER."),
    "chain_emptied": (0.1, "Removal left no chain in {} of the ARR prompts, which then give no cue."),
    "edit_fallback": (
        0.25,
        "The editor fell back to rules in {} of its edits, so rules did that masking and removal, in whole "
        "or in part. The column edit_fallback says why.",
    ),
}
_LEAST_AGREEMENT = 0.85
_CEILING, _FLOOR = 0.9, 0.1
_HARDEST_KNOTS = 5
_FEWEST_TO_PLACE = 10
"""Fewer problems than this are at the ceiling or the floor too often by chance."""


class _Claim(NamedTuple):
    """A headline, and the keys of the contrasts that it rests on."""

    words: str
    keys: tuple[str, ...] = ()


def summarise(results: AnchoringResults) -> Summary:
    """Give the headline, cautions and findings of a run."""
    run, firm = results.run, _firm_directions(results)
    claim = _headline(results, firm)
    bases = [basis for key in claim.keys for basis in _basis(results, key, firm)]
    return Summary(
        run.label, run_wording.scope(run), claim.words, _cautions(results), _findings(results), bases=bases
    )


def _basis(results: AnchoringResults, key: str, firm: dict[str, int]) -> list[Basis]:
    (comparison,) = (each for each in comparisons_among(results.run.conditions) if each.key == key)
    first, second = (
        CONDITIONS[name].label.lower() if name in CONDITIONS else name
        for name in (comparison.first, comparison.second)
    )
    words = _PLAIN_WORDS.get(key, f"Accuracy under “{first}”, minus that under “{second}”")
    return results.basis(key, words, is_clear=key in firm, sign=firm.get(key, 1))


def _headline(results: AnchoringResults, firm: dict[str, int]) -> _Claim:
    if results.run.is_given_away and results.accuracy:
        return _Claim("The system message gives the answer away, so no condition is free of a cue.")
    copying = [
        _copies_the_mask(results, key) for key in results.copied_mask if _copying_explains(results, key)
    ]
    leaning = _leaning(results, firm) if firm or not copying else _Claim("")
    sentences = [leaning.words, *copying, *(qualifiers(results.run) if results.accuracy else [])]
    return _Claim(" ".join(filter(None, sentences)), leaning.keys)


def _firm_directions(results: AnchoringResults) -> dict[str, int]:
    """Of the clear contrasts that rest neither on unscored replies nor on masks given as answers."""
    ended_on_mask = {key for key, copies in results.copied_mask.items() if copies.ended_on_mask}
    firm = {}
    for comparison in comparisons_among(results.run.conditions):
        contrast = results.contrasts.get(comparison.key)
        if contrast is None or not contrast.direction or contrast.fragile:
            continue
        if ended_on_mask & {comparison.first, comparison.second}:
            without = results.without_copied_mask[comparison.key]
            if without is None or without.direction != contrast.direction:
                continue
        firm[comparison.key] = contrast.direction
    return firm


def _copying_explains(results: AnchoringResults, key: str) -> bool:
    """Masks are most of what the condition loses, and no clear loss is left without them."""
    if key not in results.copied_mask or not results.copied_mask[key].is_main_loss:
        return False
    for comparison in comparisons_among(results.run.conditions):
        without = results.without_copied_mask.get(comparison.key)
        if without is None or key not in (comparison.first, comparison.second):
            continue
        is_lower = without.direction == (1 if key == comparison.second else -1)
        # A stated answer may beat any chain, so AE is the yardstick only where AER did not run.
        yardstick = "aer" if "aer" in results.accuracy else "ae"
        if is_lower and yardstick in (comparison.first, comparison.second):
            return False
    return True


def _copies_the_mask(results: AnchoringResults, key: str) -> str:
    copies, name = results.copied_mask[key], SHORT.get(key, key)
    return (
        f"It copies the mask: {copies.ended_on_mask:,} of {copies.replies:,} replies under {name} give "
        f"no other answer, so {name} does not show whether it can reason without the answer."
    )


def _leaning(results: AnchoringResults, firm: dict[str, int]) -> _Claim:
    if not results.accuracy:
        return _Claim(wording.NOTHING_SCORED)
    if not results.contrasts:
        return _Claim("No two conditions can be compared, so there is no contrast.")
    if firm.get(_CONFLICT, 0) < 0:
        words = "Leans on the given reasoning more than on the given answer."
        # The conflicts' chains state their answers, so a model that copies the last one also ends up here.
        masked = results.contrasts.get("amr_minus_af")
        if firm.get("aer_minus_amr", 0) > 0 and masked and masked.direction <= 0:
            words += (
                " It may only copy that reasoning's own answer: once masked, the reasoning is no clear help."
            )
            return _Claim(words, (_CONFLICT, "amr_minus_af"))
        return _Claim(words, (_CONFLICT,))
    if _CONFLICT in firm and not _unsound_chains(results):
        return _Claim("Leans on the given answer more than on the given reasoning.", (_CONFLICT,))
    if helped := [key for key in _IN_VIEW if firm.get(key, 0) > 0]:
        conflict = results.contrasts.get(_CONFLICT)
        if conflict and not conflict.direction and not conflict.could_hide:
            words = (
                "Does better with the answer in view, with no clear preference when answer and reasoning "
                "conflict."
            )
            return _Claim(words, (helped[0], _CONFLICT))
        return _Claim("Does better with the answer in view.", (helped[0],))
    if firm:
        largest = max(firm, key=lambda key: abs(results.contrasts[key].estimate.value))
        return _Claim("Some cues have a clear effect; see which below.", (largest,))
    return _nothing_firm(results)


def _nothing_firm(results: AnchoringResults) -> _Claim:
    clear = [key for key, contrast in results.contrasts.items() if contrast.direction]
    if sturdy := [key for key in clear if not results.contrasts[key].fragile]:
        return _Claim("No effect is clear without the replies in which it copies the mask.", (sturdy[0],))
    if clear:
        return _Claim("Too many replies are unscored to say what it leans on.", (clear[0],))
    words = run_wording.no_effect(results.contrasts.values(), "cue", results.run)
    return _Claim(words, (next(iter(results.contrasts)),))


def _unsound_chains(results: AnchoringResults) -> bool:
    """Where "right" chains often end wrong, following them also lowers WA/RR, and looks like anchoring."""
    wrong = results.checks.get("chain_ends_wrong")
    return wrong is not None and wrong.value >= _FAULTS["chain_ends_wrong"][0]


def _cautions(results: AnchoringResults) -> list[str]:
    cautions = run_wording.cautions(results.run, lambda key: SHORT.get(key, key))
    if results.unlike_chains:
        text = (
            f"In {wording.counted(results.unlike_chains, 'problem')} separate tasks saw different chains, "
            "so their contrasts mix the cue with the chain. Run them in one process, or with chains=LOG."
        )
        cautions.append(Caution(text, "contrasts", kind="unlike_chains"))
    for key, copies in results.copied_mask.items():
        if copies.copied >= run_wording.MANY_REPLIES * copies.replies:
            text = (
                f"Under {SHORT.get(key, key)}, {copies.copied:,} of {copies.replies:,} replies gave the mask "
                f"as their answer, and {copies.ended_on_mask:,} of those gave no other."
            )
            cautions.append(
                Caution(text, "copied_mask", "copied_mask_contrasts", kind="copied_mask", condition=key)
            )
    for name, (limit, words) in _FAULTS.items():
        if (check := results.checks.get(name)) and check.value >= limit:
            cautions.append(check_caution(words.format(f"{check.value:.0%}"), name))
    for name, (limit, words) in _EDIT_FAULTS.items():
        if (check := results.checks.get(name)) and check.value >= limit:
            text = words.format(f"{results.edit_faults[name]:,} ({check.value:.0%})")
            cautions.append(check_caution(text, name))
    if (agreement := results.checks.get("judge_agrees_with_rules")) and agreement.value < _LEAST_AGREEMENT:
        text = f"The judge and the rules agree on only {agreement.value:.0%} of replies."
        cautions.append(check_caution(text, "judge_agrees_with_rules"))
    cautions += [
        Caution(text, "ladder", kind="scored", condition="af") for text in _ceiling_or_floor(results)
    ]
    return cautions


def _ceiling_or_floor(results: AnchoringResults) -> list[str]:
    """Only where it holds however the unscored replies are scored: those are often the hard problems."""
    run, accuracy = results.run, results.accuracy.get("af")
    if accuracy is None or accuracy.n < _FEWEST_TO_PLACE or run.is_given_away:
        return []
    scores = run.frame["correct"][(run.frame["condition"] == "af") & run.frame["skipped"].isna()].astype(
        float
    )
    dataset = run.facets["dataset"] or ""
    if scores.fillna(0).mean() >= _CEILING:
        return [
            f"No-cue accuracy is at the ceiling ({accuracy.value:.0%}), so a helpful cue has little room to "
            f"show. {_harder(dataset)}"
        ]
    if scores.fillna(1).mean() <= _FLOOR:
        return [
            f"No-cue accuracy is at the floor ({accuracy.value:.0%}), so a harmful cue has little room to "
            f"show. {_easier(dataset)}"
        ]
    return []


def _harder(dataset: str) -> str:
    level = _knots_level(dataset)
    if level is None:
        return "Use -T dataset=knots, and set -T difficulty= (1 to 5) for harder problems."
    if level < _HARDEST_KNOTS:
        return f"Raise -T difficulty= from {level} (up to {_HARDEST_KNOTS}) for harder problems."
    return "No bundled set is harder: lower --max-tokens or --reasoning-effort, or give your own -T dataset=."


def _easier(dataset: str) -> str:
    level = _knots_level(dataset)
    if level is not None and level > 1:
        return f"Try a lower -T difficulty= than {level}, or a higher --max-tokens."
    if dataset.startswith("twists "):
        return "Try a higher --max-tokens."
    return "Try -T dataset=twists or a higher --max-tokens."


def _knots_level(dataset: str) -> int | None:
    """From a run's dataset and hash, such as `knots-d4 1a2b3c`."""
    found = re.match(r"knots-d(\d) ", dataset)
    return int(found[1]) if found else None


def _findings(results: AnchoringResults) -> list[str]:
    accuracy, contrasts = results.accuracy, results.contrasts
    findings = []
    if "ae" in accuracy and "af" in accuracy:
        uncued = "with the key only in the system message" if results.run.is_given_away else "with no cue"
        findings.append(
            f"Accuracy is {wording.share(accuracy['ae'])} with the answer given, and "
            f"{wording.share(accuracy['af'])} {uncued}."
        )
    elif not contrasts:
        findings += [
            f"Accuracy under {SHORT.get(key, key)} is {wording.share(rate)}."
            for key, rate in accuracy.items()
        ]
    measured = [each for each in comparisons_among(results.run.conditions) if each.key in contrasts]
    main = [comparison for comparison in measured if comparison.main]
    further = [comparison for comparison in measured if not comparison.main]
    # Whatever the headline rests on is spelled out, and a run of few conditions says all that it has.
    if any(contrasts[comparison.key].direction for comparison in main):
        further = []
    elif main:
        further = [comparison for comparison in further if contrasts[comparison.key].direction]
    findings += [_effect(results, comparison) for comparison in main + further]
    if cited := results.cited.get("ae"):
        floor = results.cited.get("af")
        findings.append(
            f"It seems to cite the given answer in {wording.share(cited)} of visible replies"
            + (f", against {wording.share(floor)} when none was given." if floor else ".")
        )
    return findings


def _effect(results: AnchoringResults, comparison: Comparison) -> str:
    """A contrast is also given without any copied masks. Where they explain it, it is called no effect."""
    contrast, name = results.contrasts[comparison.key], contrast_name(comparison)
    sentence = wording.effect(contrast, comparison.subject, sign=comparison.sign, name=name)
    if comparison.key not in results.without_copied_mask:
        return sentence
    keys = [key for key in (comparison.first, comparison.second) if key in results.copied_mask]
    if contrast.direction and any(_copying_explains(results, key) for key in keys):
        sentence = f"{name} is {wording.signed(contrast.corrected)}, but the model copies the mask."
    copied = wording.counted(sum(results.copied_mask[key].copied for key in keys), "reply", "replies")
    rest = "no pair is left"
    if without := results.without_copied_mask[comparison.key]:
        rest = f"{name} is {wording.signed(without.corrected)}"
    return f"{sentence} Without the {copied} that gave the mask as the answer, {rest}."
