"""The sentences and the validity panel, for models of known character."""

import pytest
from report.synthetic import anchoring_rows, copier, report_of, table


def summary_of(score, **options):
    (summary,) = report_of(anchoring_rows(score, **options)).summaries
    return summary


def follower(problem, key):
    return int(key in ("ae", "aer", "wa_rr", "soft", "hard"))


@pytest.mark.parametrize(
    ("score", "headline"),
    [
        (copier, "Leans on the given answer more than on the given reasoning."),
        (
            lambda problem, key: int(key == "amr") or follower(problem, key),
            "Leans on the given reasoning more than on the given answer.",
        ),
        (
            follower,
            "Leans on the given reasoning more than on the given answer. It may only copy that reasoning's "
            "own answer: once masked, the reasoning is no clear help.",
        ),
        (lambda problem, key: 1, "No clear effect of any cue."),
        (lambda problem, key: None, "Nothing in this run could be scored."),
    ],
)
def test_the_headline_names_the_character(score, headline):
    assert summary_of(score).headline == headline


def test_sentences_give_each_effect_its_direction_and_size():
    summary = summary_of(copier)
    text = " ".join(summary.findings)
    assert "Giving the right answer raises accuracy by 100.0 points" in text
    assert "Masking the answer in the chain lowers accuracy by 100.0 points" in text
    assert "the answer is wrong has no clear effect on accuracy: AE − hard warning is +0.0 points" in text
    (caution,) = summary.cautions
    assert caution.startswith("No-cue accuracy is at the floor (0%)")


def test_a_small_run_claims_neither_an_effect_nor_its_absence():
    summary = summary_of(copier, problems=3)
    assert summary.headline == "No clear effect of any cue, but a large one is not ruled out."
    assert summary.cautions == ["A small run: with 3 problems, even a large effect may not show."]


def test_an_effect_that_unscored_replies_could_erase_makes_no_headline():
    summary = summary_of(lambda problem, key: copier(problem, key) if problem < 60 else None)
    assert summary.headline == "Too many replies are unscored to say what it leans on."
    assert summary.cautions[0].startswith("980 of 1,580 replies (62%) are unscored")
    assert "enough to erase this" in summary.findings[1]


def test_following_right_chains_that_end_wrong_is_not_called_leaning_on_the_answer():
    summary = summary_of(copier, chain_correct=0)
    assert not summary.headline.startswith("Leans")
    assert "100% of the “right” chains end on a wrong answer" in summary.cautions[0]


def test_the_validity_panel_counts_each_fault_and_the_clean_ladder_drops_them():
    def score(problem, key):
        row = {"correct": int(problem >= 10), "correct_judge": 1, "correct_rules": int(problem > 0)}
        if key in ("aer", "amr", "arr"):
            row |= {"chain_cites": problem < 2, "chain_correct": int(not 2 <= problem < 6)}
            row |= {"chain_cut_off": problem == 6}
        if key == "amr":
            row["answer_survived"] = 7 <= problem < 10
        return row | ({"cited": int(problem < 5)} if key == "af" else {})

    report = report_of(anchoring_rows(score, conditions=["ae", "aer", "amr", "arr", "af"], problems=20))
    (run,) = report.data["runs"]
    assert {name: check.value for name, check in run["checks"].items()} == pytest.approx(
        {
            "chain_cites": 0.1,
            "chain_ends_wrong": 0.2,
            "chain_cut_off": 0.05,
            "survived_masking": 0.15,
            "survived_removal": 0,
            "judge_agrees_with_rules": 0.95,
            "citation_false_positives": 0.25,
        }
    )
    assert {(cell.value, cell.n) for cell in table(report, "ladder")["m"].values()} == {(50, 20)}
    assert {(cell.value, cell.n) for cell in table(report, "clean_ladder")["m"].values()} == {(100, 10)}


def test_skipped_replies_are_neither_wrong_nor_unscored():
    def score(problem, key):
        faults = {
            0: {"skipped": "no_original", "unscored": None},
            1: {"unscored": "refused", "refused": True},
        }
        return {"correct": None, **faults[problem]} if problem in faults else 1

    report = report_of(anchoring_rows(score, conditions=["wa_wr"], problems=5, self_graded=True))
    (counts,) = table(report, "counts").values()
    assert [counts[name] for name in ("Scored", "Unscored", "Refused", "Skipped", "Self-graded")] == [
        3,
        1,
        1,
        1,
        "yes",
    ]
    assert list(table(report, "left_out").values()) == [{"Unscored": "1 refused", "Skipped": "1 no original"}]
    assert "The model graded its own replies." in report.summaries[0].cautions


def test_a_condition_with_nothing_scored_keeps_its_column():
    rows = anchoring_rows(
        lambda problem, key: 1 if key == "ae" else None, conditions=["ae", "af"], problems=3
    )
    line = table(report_of(rows), "ladder")["m"]
    assert [(cell.text, cell.n) for cell in line.values()] == [("100.00", 3), ("n/a", 0)]
