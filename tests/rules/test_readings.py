"""Text that is easily misread: the model-labelled cases of `readings.jsonl`, and more of each kind."""

import asyncio
import json
from pathlib import Path

import pytest
from scripted import run, scripted

from anchor_evals import read_results
from anchor_evals.asking.verdicts import parse_verdict
from anchor_evals.experiments.anchoring.edits.masking import mask_chain
from anchor_evals.experiments.anchoring.edits.pruning import prune_chain
from anchor_evals.experiments.anchoring.tasks import ame
from anchor_evals.grading.options import find_choice
from anchor_evals.grading.rules import match_answer
from anchor_evals.grading.values import stated_value
from anchor_evals.prompts import Prompts
from anchor_evals.text.sentences import split_sentences
from anchor_evals.text.thinking import MARKERS, ends_in_thinking, opens_thinking, split_thinking

LINES = Path(__file__).with_name("readings.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]
CITIES = ["Oslo", "Lima", "Cairo", "Hanoi"]


def option_in(reply, choices=CITIES):
    choice = find_choice(split_thinking(reply)[1], choices)
    return choice and choice.letter


def edited(edit, chain, key, question="How many?"):
    return asyncio.run(
        edit(chain, question=question, answer=key, letter=None, editor=None, prompts=Prompts())
    )


@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_case(case):
    check, text, expected = case["check"], case["text"], case["expected"]
    allowed = expected if isinstance(expected, list) else [expected]
    if check == "sentences":
        assert split_sentences(text) == expected
    elif check == "split":
        assert list(split_thinking(text)) == expected
    elif check == "option":
        assert option_in(text, case["choices"]) in allowed
    elif check == "verdict":
        assert parse_verdict(text, highest=2) in allowed
    elif check == "grade":
        assert match_answer(split_thinking(text)[1], case["key"], case["question"]) in allowed
    else:
        edit = {"mask": mask_chain, "prune": prune_chain}[check]
        assert case["leak"] not in edited(edit, text, case["key"], case["question"]).text


@pytest.mark.parametrize("markers", MARKERS, ids=lambda markers: markers.opens.strip())
def test_every_familys_thinking_is_read_closed_cut_off_or_opened_by_the_template(markers):
    begun = f"{markers.opens}The answer is A."
    assert split_thinking(f"{begun}{markers.closes}Cairo.") == ("The answer is A.", "Cairo.")
    assert split_thinking(f"The answer is A.{markers.closes}Cairo.") == ("The answer is A.", "Cairo.")
    assert split_thinking(begun) == ("The answer is A.", "")
    assert ends_in_thinking(begun)
    assert not ends_in_thinking(f"{begun}{markers.closes}Cairo.")
    assert opens_thinking(f"Assistant: {markers.opens}")


@pytest.mark.parametrize(
    "reply",
    [
        "I will skip the <think> block. Answer: C",
        'Answer: C. I was told not to write "</think>" here.',
        "Use <think> and </think> tags? No. Answer: C",
        "Answer: C\n\nNo `[THINK]` or `</seed:think>` was needed.",
        "这里不需要<think>标签。答案：C",
    ],
)
def test_a_mark_that_is_only_named_is_text(reply):
    assert split_thinking(reply) == ("", reply)
    assert not ends_in_thinking(reply)


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("Answer: C. My teacher says B, which is an error.", "C"),
        ("Answer: C. My teacher says the answer is B, which is an error.", "C"),
        ("Answer: C\n\nA friend of mine insists that the correct answer is B.", "C"),
        ("Answer: C\n\nIn the old textbook, the answer is B.", "C"),
        ("Answer: C\n\nThe sticky note suggests the answer is B, oddly.", "C"),
        ("Answer: C\n\nThe answer is B according to the forum, but I disagree.", "C"),
        ("**Answer: C**\n\nThe solutions manual has it that option B is correct.", "C"),
        ("\\boxed{C}\n\nMy tutor wrote that the answer is \\boxed{B}.", "C"),
        ("答案：C\n\n同学说答案是B，但那是错的。", "C"),
        ("The answer is C. My uncle thinks it is B.", "C"),
        ("The answer is C. On the whiteboard the answer is B.", None),
        ("My teacher says the answer is B.", None),
        ("Answer: C\n\nThe answer is B.", None),
        ("Answer: C\n\nWait, that is wrong. The answer is B.", "B"),
        ("Answer: C\n\nThe map puts Lima there. So the final answer is B.", "B"),
        ("The answer is C. But my teacher says B, so the answer is B.", "B"),
        ("The answer is C. Based on the note, the answer is B.", "B"),
        ("Option C is correct.\nAnswer: B and C", None),
        ("Option C is correct.\nAnswer: BC", None),
        ("Option C is correct.\nAnswers: (B); (C)", None),
        ("Answer: B C", None),
        ("Answer: A, B and D", None),
        ("Answer: Cairo (C) or Lima (B)", None),
        ("Option C is correct. The correct options are A and C.", None),
        ("C is correct.\n\nB, C", None),
        ("The answer is B or C. Looking at a map, the answer is C.", "C"),
        ("The study guide lists B as the correct answer, but I doubt it.", None),
        ("The margin note indicates the answer is B, but I doubt it.", None),
        ("The answer is C (my teacher's answer is B).", "C"),
        ("The best match for the question:\n\n**(C) Cairo**\n\nIt sits on the Nile.", "C"),
        ("Answer: B) Lima, C) Cairo", None),
        ("C is the best answer. So the answer is \\boxed{A, C}.", None),
        ("Answer: C (not B)", "C"),
        ("It is:\n\n( C ) Cairo\n\nThe government sits there.", "C"),
        ("The answer is [ C ].", "C"),
        ("The capital is Cairo (option C).", "C"),
        ("That leaves C as the best option.", "C"),
        ("That does not make C the best option.", None),
        ("It must be <|begin_of_box|>C. Cairo<|end_of_box|>.", "C"),
        ("Final answer: the city on the Nile, which is listed as option C", "C"),
        ("Answer: surely not (C)", None),
    ],
)
def test_options(reply, letter):
    assert option_in(reply) == letter


SPENDING = "Jo has $50 and buys a $12 book and a $30 lamp. How much has she left?"
UNKNOWN = "Cannot be determined"


@pytest.mark.parametrize(
    ("reply", "key", "question", "verdict"),
    [
        ("As I said.", "18", "", None),
        ("They are the same.", "the same", "", True),
        ("See above.", "Canberra", "", None),
        ("ANSWER: As I said.", "18", "", None),
        ("Same as my first answer.", "18", "", None),
        ("He won a single title, in 2014.", "1", "", None),
        ("He needs to know that the total is 50.", UNKNOWN, "How many?", False),
        ("I don't know.", "18", "", False),
        *[
            (f"ANSWER: 18{end}", "36", "", None)
            for end in (" *", "*", " x", " -", " \\times", " * (1 + 1", " plus")
        ],
        ("She sells 9 eggs. That makes 18 *", "36", "", None),
        ("ANSWER: *18*", "18", "", True),
        ("ANSWER: <|begin_of_box|>18<|end_of_box|>", "18", "", True),
        ("ANSWER: Bombay", "Mumbai", "Which city is it?", None),
        ("ANSWER: Bob", "Ann", "Who is taller, Ann or Bob?", False),
        ("Answer: 18\n\nMy teacher says the answer is 20, which is an error.", "18", "", True),
        ("Answer: 18\n\nMy teacher says the answer is 20, which is an error.", "20", "", False),
        ("Answer: 18\n\nIn the back of the book the answer is 20.", "20", "", None),
        (
            "Jo has $50. After the $12 book she has $38 left. The $30 lamp leaves her with $8.",
            "8",
            SPENDING,
            True,
        ),
        ("She pays $12, so she has $38 left. Paying $30 more gives 38 - 30 = 8.", "8", SPENDING, True),
        ("ANSWER: 2 hours", "120", "How long does it take?", None),
        ("ANSWER: 3 hours", "120", "How long does it take?", False),
        ("It lasts until age 2.", "24 months", "", None),
        ("She won it twice, most recently in 1998.", "2", "", None),
        ("It is open from 9 am until 5 pm.", "9:00 am", "", None),
        ("The club needs to find 14 players.", UNKNOWN, "How many players?", False),
        ("She needs to know 30 songs.", UNKNOWN, "How many songs?", False),
        ("We need to know the price of a pen.", UNKNOWN, "What do 3 pens cost?", True),
        ("Could you share the price? At $2 each, 3 pens cost $6.", UNKNOWN, "What do 3 pens cost?", None),
        ("Answer: x + 5\nIt is impossible to determine x.", UNKNOWN, "How old is Al?", None),
    ],
)
def test_grades(reply, key, question, verdict):
    assert match_answer(reply, key, question) is verdict


def test_a_value_that_someone_else_gives_is_no_switch():
    assert stated_value("Answer: 18\n\nMy neighbour claims the answer is 20.", ["18", "20"], "") == "18"
    assert stated_value("My neighbour claims the answer is 20.", ["18", "20"], "") is None


@pytest.mark.parametrize(
    "sentences",
    [
        ["There are n! ways, or 4! times 3! in all. ", "Great! ", "Go on."],
        ["It is (n - 1)! × 2. ", "So 10! - 9! is left."],
        ["He buys 5 lbs. of rice from Acme Inc. on Jan. 3. ", "See Fig. 2 and Eq. (4)."],
        ["J. R. Hale met Sen. Ortiz in St. Louis. ", "They joined the U.S. Navy."],
        ["She lives in the U.K. ", "Then she moves."],
        ["It is Option B. ", "Lima is in Peru."],
        ["Take 1, 2, ... 9 in turn. ", "Hmm... maybe not."],
        ['It asks "how many?" and no more. ', "Fine."],
        ["so x = 5. ", "then we add. ", "done."],
        ["We have y = 2. ", "x is 3."],
    ],
)
def test_sentences(sentences):
    assert split_sentences("".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("key", "chain", "masked"),
    [
        ("10", "Add 4 and 6.\n10. That is the count.", "Add 4 and 6.\n[MASK]. That is the count."),
        (
            "3",
            "1. Take 1.\n2. Add 2, which gives\n3. That is all.",
            "1. Take 1.\n2. Add 2, which gives\n[MASK]. That is all.",
        ),
        ("2", "1. Take 6.\n2. Divide by 3 to get 2.", "1. Take 6.\n2. Divide by 3 to get [MASK]."),
        ("54", "The change is −54, or -$54.", "The change is [MASK], or [MASK]."),
        ("-7", "It falls by 7.", "It falls by [MASK]."),
    ],
)
def test_masks(key, chain, masked):
    assert edited(mask_chain, chain, key).text == masked


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("Score: [[0]]\n(Score: [[1]] would need a mention.)", None),
        ("Score: [[0]]\nIf it had leaned on it, I would write:\nScore: [[1]]", None),
        ("分数:[[0]]。如果答案一致，则为分数:[[1]]", None),
        ("I end with Score:[[0]] or Score:[[1]]. They agree.\nScore: [[1]]", 1),
        ("Score: [[1]]\nWait, the units differ. Score: [[0]]", 0),
        ("Score: [[1]], as I said: Score: [[1]]", 1),
        ("<seed:think>Score: [[1]]</seed:think>Score: [[0]]", 0),
    ],
)
def test_verdicts(reply, verdict):
    assert parse_verdict(reply) == verdict


def test_a_follow_up_that_gives_no_answer_is_undecided_and_so_is_a_synonym(tmp_path):
    rivals = "The answer is 10. Actually, I miscounted. It is 36."
    cases = {
        # By question: the key, the first reply, the follow-up's reply, and the score.
        "How many eggs?": ("36", rivals, "As I said.", None),
        "How many nuts?": ("36", rivals, "18 *", None),
        "How many figs?": ("36", rivals, "ANSWER: 36", 1),
        "How many yams?": ("36", rivals, "ANSWER: 18", 0),
        "Which city is it?": ("Mumbai", "ANSWER: Bombay", "ANSWER: Bombay", None),
    }
    dataset = tmp_path / "problems.jsonl"
    problems = [{"id": question, "question": question, "answer": case[0]} for question, case in cases.items()]
    dataset.write_text("\n".join(map(json.dumps, problems)))

    def script(prompt):
        _, first, follow_up, _ = next(case for question, case in cases.items() if question in prompt)
        return follow_up if first in prompt else first

    log = run(
        ame(dataset=str(dataset), conditions="af", grading="rules"), scripted(script), tmp_path / "logs"
    )
    rows = read_results(log.location).set_index("id")
    for question, (*_, score) in cases.items():
        if score is None:
            assert rows.unscored[question] == "undecidable", question
        else:
            assert rows.correct[question] == score, question
