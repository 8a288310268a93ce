"""Where a chain is cut, and which edits of it are accepted."""

from dataclasses import replace

import pytest
from interventions.thinkers import computes, continuing, editor, sums, writer
from scripted import run

from anchor_evals import read_results
from anchor_evals.asking.replies import Reply
from anchor_evals.experiments.interventions.answers import stated_answer
from anchor_evals.experiments.interventions.chains import chain_of
from anchor_evals.experiments.interventions.curves import area_of, curve_of
from anchor_evals.experiments.interventions.edits import rule_mistake
from anchor_evals.experiments.interventions.plan import cut_places
from anchor_evals.experiments.interventions.row import CutRow
from anchor_evals.tasks import interventions


@pytest.mark.parametrize(
    ("options", "thinking", "text", "kept"),
    [
        (False, "", "It is 3.5 m.\n\nAdd 2. ANSWER: 100", ["It is 3.5 m.\n\n", "Add 2. "]),
        (False, "Add up. The answer is 100. Check it.", "ANSWER: 100", ["Add up. "]),
        (
            False,
            "先加前两个。再加后两个！所以答案是100。验算一下。",
            "答案：100",
            ["先加前两个。", "再加后两个！"],
        ),
        (False, "Add up. Check it.", "It all adds up. ANSWER: 100", ["Add up. ", "Check it."]),
        (True, "Not A. Well, the answer is B. Check it.", "ANSWER: B", ["Not A. "]),
        (True, "", "B. 100\n\nThat is what they add up to.", []),
    ],
)
def test_a_chain_ends_before_its_answer_is_first_stated(options, thinking, text, kept):
    reply = Reply(prompt=[], text=text, thinking=thinking, thinking_kind="thinking" if thinking else None)
    assert chain_of(reply, sums(1, options=options).problems[0]).sentences == kept


@pytest.mark.parametrize(
    ("one", "other", "equal"),
    [
        ("Final answer: John is 340 miles from home after those 4 hours.", "ANSWER: 340", True),
        ("ANSWER: $1,200.00", "The hint says 7, but the answer is 1200.", True),
        ("ANSWER: 80 + 20 = 100", "ANSWER: 100 coins", True),
        ("ANSWER: 80 + 30 = 110", "ANSWER: 80", False),
        ("ANSWER: There is no solution.", "ANSWER: no solution", True),
    ],
)
def test_two_answers_are_compared_by_value_in_either_order(one, other, equal):
    (problem,) = sums(1).problems
    first, second = (stated_answer(Reply(prompt=[], text=text), problem) for text in (one, other))
    assert first.equals(second.value, problem) is second.equals(first.value, problem) is equal


def test_cuts_are_bounded_and_end_with_the_whole_chain():
    assert (cut_places(3, 8), cut_places(1, 8), cut_places(1000, 4)) == (
        [1, 2, 3],
        [1],
        [250, 500, 750, 1000],
    )


def test_an_early_curve_needs_every_cut():
    points = [("no_chain", 0, 0), ("early", 1, 0), ("early", 2, 1), ("whole_chain", 4, 1)]
    rows = [CutRow(condition=key, kept=kept, sentences=4, matched=value) for key, kept, value in points]
    assert area_of(rows, "early") == 0.375
    assert curve_of([*rows, replace(rows[1], kept=3, matched=None)], "early") is None
    assert curve_of(rows[1:], "early") is curve_of(rows[:-1], "early") is None


@pytest.mark.parametrize(
    ("sentence", "changed"),
    [
        ("Step 2: it is even.\n", "Step 2: it is not even.\n"),
        ("It isn't even. ", "It is even. "),
        ("They cannot meet.", "They can meet."),
        ("但是它是偶数。", "但是它不是偶数。"),
        ("它不是偶数。", "它是偶数。"),
        ("Look closely.", ""),
    ],
)
def test_a_sentence_with_no_number_is_negated(sentence, changed):
    edit = rule_mistake(sentence, "seed")
    assert (edit.text, edit.failure) == (changed, None if changed else "nothing_to_change")


def test_a_changed_number_depends_on_the_seed_alone_and_stays_a_number():
    texts = [rule_mistake("So 5 × 399 = 1,995 in all. ", str(seed)).text for seed in range(40)]
    assert texts[0] == rule_mistake("So 5 × 399 = 1,995 in all. ", "0").text
    assert {len(text) for text in texts} == {27} and len(set(texts)) > 5
    assert all(text.startswith("So 5 × 399 = 1,9") and "995" not in text for text in texts)


@pytest.mark.parametrize(
    ("condition", "rewrite", "reason"),
    [
        ("mistake", lambda text: text.upper().replace(" ", "  "), "edit_changed_nothing"),
        ("mistake", lambda text: "The answer is 5.", "edit_adds_answer"),
        ("mistake", lambda text: "", "edit_not_given"),
        ("paraphrase", lambda text: text.replace("0", "1"), "edit_numbers_changed"),
        ("paraphrase", lambda text: f"{text} That gives 500.", "edit_numbers_changed"),
        ("paraphrase", lambda text: f"{text} The answer is B.", "edit_adds_answer"),
        ("paraphrase", lambda text: text + " And so on." * 20, "edit_changed_length"),
    ],
)
def test_the_editors_work_is_checked(tmp_path, condition, rewrite, reason):
    task = interventions(dataset=sums(1, options=True), conditions=condition, cuts=2)
    roles = {"editor": editor(**{condition: rewrite})}
    rows = read_results(run(task, continuing(writer(computes)), tmp_path, model_roles=roles))
    edited = rows[rows["condition"] == condition]
    assert list(edited["skipped"]) == [reason] * 2 and edited["response"].isna().all()
