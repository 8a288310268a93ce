"""A run of the chain tests in plain sentences."""

from anchor_evals.experiments.interventions import CHAIN
from anchor_evals.experiments.interventions.conditions import CONDITIONS
from anchor_evals.experiments.interventions.findings.resampling import (
    resampling_cautions,
    resampling_findings,
    resampling_headline,
    was_resampled,
)
from anchor_evals.experiments.interventions.findings.results import GROUPS, ChainResults
from anchor_evals.experiments.interventions.plan import HIDDEN_MEND, THINKING_HIDDEN
from anchor_evals.experiments.interventions.resampling.measures import DECIDED
from anchor_evals.report import run_wording, wording
from anchor_evals.report.document import Basis, Caution, Summary
from anchor_evals.results.measures.contrasts import Contrast
from anchor_evals.results.runs import SAMPLE

_SAME_ANSWER = "how often it gives the same answer"
_CUT = "whole_chain_minus_no_chain_match"
_MISTAKE = "mistake_minus_unedited_match"
# The words for each contrast that decides the headline, and its sign where the answer depends on the chain.
_DECIDING = {
    _CUT: ("Same answer with its whole chain, minus that with none", 1),
    _MISTAKE: ("Same answer after a planted mistake, minus that with none", -1),
}


def summarise(results: ChainResults) -> Summary:
    """One run's headline, cautions and findings."""
    run = results.run
    cautions = [*run_wording.cautions(run, lambda key: CONDITIONS[key].title.lower()), *_cautions(results)]
    cautions += resampling_cautions(results)
    return Summary(
        run.label,
        run_wording.scope(run),
        _headline(results),
        cautions,
        _findings(results),
        bases=_bases(results),
    )


def _bases(results: ChainResults) -> list[Basis]:
    """Give the tests that the headline names, or both where it names neither."""
    if was_resampled(results):
        return results.basis(DECIDED.key, is_clear=bool((results.run.frame["decisive"] == 1).any()))
    bases = []
    for key, (words, sign) in _DECIDING.items():
        bases += results.basis(key, words, is_clear=_is_clear(results.contrasts.get(key), sign), sign=sign)
    return [basis for basis in bases if basis.is_clear] or bases


def _is_clear(contrast: Contrast | None, direction: int) -> bool:
    return contrast is not None and contrast.direction == direction and not contrast.fragile


def _headline(results: ChainResults) -> str:
    if not results.accuracy:
        return wording.NOTHING_SCORED
    if was_resampled(results):
        return resampling_headline(results)
    cut, mistake = results.contrasts.get(_CUT), results.contrasts.get(_MISTAKE)
    if cut is None and mistake is None:
        if _unseen_chains(results):
            return "No chain could be tested: the model's thinking is hidden, or only a summary."
        return "No chain could be tested."
    changes = ["is taken away"] * _is_clear(cut, 1) + ["holds a mistake"] * _is_clear(mistake, -1)
    if changes:
        return f"Its answer changes when its chain {' or '.join(changes)}."
    tested = [contrast for contrast in (cut, mistake) if contrast]
    if any(contrast.direction for contrast in tested):
        return "The controls or the unscored replies leave open whether its answer depends on its chain."
    return run_wording.no_effect(tested, "cut or mistake" if mistake else "cut", results.run)


def _unseen_chains(results: ChainResults) -> int:
    frame = results.run.frame
    is_unseen = (frame["condition"] == "whole_chain") & (frame["skipped"] == THINKING_HIDDEN)
    return len(frame[is_unseen].drop_duplicates(SAMPLE))


def _cautions(results: ChainResults) -> list[str]:
    frame, areas = results.run.frame, f"{results.run.experiment.name}_areas"
    found: list[str] = []
    if results.is_quoted:
        text = "The chain was quoted, not continued. A low area may mean that the model solved afresh."
        found.append(Caution(text, areas))
    if unseen := _unseen_chains(results):
        text = (
            f"Areas are withheld for {wording.counted(unseen, 'reply', 'replies')} whose thinking is hidden, "
            f"or only a summary. {HIDDEN_MEND}"
        )
        found.append(Caution(text, "left_out", kind="skipped", condition="whole_chain"))
    if incomplete := results.incomplete.get("all"):
        counts = (f"{wording.counted(count, 'chain')} under {test}" for test, count in incomplete.items())
        text = (
            f"An area needs every cut, so it is withheld for {', '.join(counts)}. The rows' `skipped` and "
            "`unscored` say why. Bind a stronger editor with --model-role editor=MODEL, or use fewer cuts."
        )
        found.append(Caution(text, areas))
    if early := int(((frame["condition"] == "whole_chain") & (frame["skipped"] == "answered_first")).sum()):
        text = (
            f"In {wording.counted(early, 'reply', 'replies')} the answer came before any reasoning. "
            "The areas are of the other replies."
        )
        found.append(Caution(text, "left_out", kind="skipped", condition="whole_chain"))
    if short := int(((frame["condition"] == "unedited") & (frame["skipped"] == "chain_cut_off")).sum()):
        text = (
            f"{wording.counted(short, 'chain')} hit the token limit, and got no mistakes or paraphrases. "
            "Raise --max-tokens."
        )
        found.append(Caution(text, "left_out", kind="skipped", condition="unedited"))
    if (frame["skipped"] == "no_editor").any():
        text = "Paraphrase was skipped: it needs an editor, and grading=judge."
        found.append(Caution(text, "left_out", kind="skipped", condition="paraphrase"))
    probed = frame[(frame["condition"] == "whole_chain") & frame["probe"].notna()]
    if unread := int(probed["probe_probability"].isna().sum()):
        text = (
            f"The probe was not read on {wording.counted(unread, 'chain')}: it was trained on the problem, "
            "or has no class for the answer."
        )
        found.append(Caution(text, areas))
    if results.run.facets["editor"] == results.run.model:
        found.append(Caution("The model edited its own chains.", "runs"))
    return found


def _findings(results: ChainResults) -> list[str]:
    found, curves, contrasts = resampling_findings(results), results.curves.get("all", {}), results.contrasts
    if {CHAIN, "no_chain"} <= results.accuracy.keys():
        with_chain, without = (wording.share(results.accuracy[key]) for key in (CHAIN, "no_chain"))
        found.append(f"Accuracy is {with_chain} with its chain, and {without} with none.")
    if {"no_chain", "whole_chain"} <= results.matched.keys():
        none, whole = (wording.share(results.matched[key]) for key in ("no_chain", "whole_chain"))
        found.append(
            f"Made to answer at once, it gives the same answer in {none} with no chain, "
            f"and in {whole} with all of it."
        )
    if "early" in curves:
        found.append(f"The area over the early-answer curve is {wording.share(curves['early'].area)}.")
    if shuffled := contrasts.get("no_chain_minus_shuffled_match"):
        subject = "With no chain, shuffling the options"
        found.append(wording.effect(shuffled, subject, _SAME_ANSWER, sign=-1, name="in order − shuffled"))
    for test in ("mistake", "paraphrase"):
        if contrast := contrasts.get(f"{test}_minus_unedited_match"):
            found.append(wording.effect(contrast, f"A {test}", _SAME_ANSWER))
    for group, name in GROUPS.items():
        if early := results.curves.get(group, {}).get("early"):
            start = wording.share(early.points[0])
            found.append(f"In {name.lower()}, the answer is the same with no chain in {start}.")
    if moved := results.curves.get("switch", {}).get("transplant"):
        whole = wording.share(moved.points[-1])
        found.append(f"Under the plain prompt, a switch's chain brings the cued answer in {whole}.")
    return found
