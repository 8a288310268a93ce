import asyncio
import json
import random
import re

import pytest
from rules.spelling import noise, spellings

from anchor_evals.experiments.anchoring.edits.controls import mask_other_values, remove_other_text
from anchor_evals.experiments.anchoring.edits.masking import mask_chain
from anchor_evals.experiments.anchoring.edits.pruning import prune_chain
from anchor_evals.prompts import Prompts

PROMPTS = Prompts()


def by_rules(edit, chain, answer, question="How many?", letter=None):
    return asyncio.run(
        edit(chain, question=question, answer=answer, letter=letter, editor=None, prompts=PROMPTS)
    )


def only_masks_differ(chain, masked):
    return re.fullmatch("(?s)" + ".+?".join(map(re.escape, masked.split("[MASK]"))), chain) is not None


def check_masks(marked, answer, **target):
    """`marked` has «» around what must be masked."""
    edit = by_rules(mask_chain, re.sub("[«»]", "", marked), answer, **target)
    assert (edit.text, edit.changes) == (re.sub("«.*?»", "[MASK]", marked), marked.count("«"))
    return edit


@pytest.mark.parametrize(
    ("answer", "marked"),
    [
        ("8", "48/6 = «8», not 48, 80, 0.8, 8.5, 8,000, «-8», eighteen, twenty-eight or 十八."),
        (
            "8",
            r"«Eight», «８», «八»个, $«8.00», the «8th», 第«八», 10-«8», «8»/2, \boxed{«8»}, \boxed{«2^3»}",
        ),
        ("8", "[MASK] was here, and «8» is."),
        ("mask", "[MASK] is a «mask»."),
        ("2", "Step 2: x^2 and a_2.\n1. Go.\n2. Second, «two» of them, or «两»个."),
        ("1", "This one is «one» more. One might say 一共«一»个，一样多。"),
        ("-10", "5 - 15 = «-10», «negative ten», «负十», and 20 - «10» = «10»."),
        ("1450000", r"«1,450,000», «1.45 million», «145万», «1{,}450{,}000»"),
        ("1/4", r"«1/4», «0.25», «25%», «\frac{1}{4}», «2/8», «a quarter», «四分之一», 1 in 3, 25"),
        ("2.5", "100/40 = «2.5» = «5/2» = «two and a half»"),
        ("1/3", "«0.333», «33.3%», 0.3"),
        ("25%", "«25%», «0.25», «百分之二十五», 250"),
        ("100/5 = 20s", "100/5 = «20» s"),
        ("90 minutes", "«90» minutes is «1.5» hours."),
        ("no solution", "So it «cannot be determined»: 此题«无解»。"),
        (r"2\sqrt{2}", r"«2√2», «2*sqrt(2)», $«2\sqrt{2}»$, «2.828», 12\sqrt{2}, 2\sqrt{23}"),
        ("Thursday", "Not Monday: «Thursday», «周四»."),
        ("15:30", "From 2:30 to «3:30 pm»."),
        ("no", "There is no time. So, «no»."),
        ("22", "Case 22: in the worst case «22» socks, 最坏情况«22»只."),
        ("1/4", "That is «1 in 4», or «one out of four»."),
        ("105 seconds", "It is «1 minute 45» seconds."),
        ("97/195", "«0.497», and not 0.50."),
        ("Bob", "«Bob» beats Bobby."),
    ],
)
def test_masks(answer, marked):
    assert not check_masks(marked, answer).survived


@pytest.mark.parametrize(
    ("question", "marked"),
    [
        ("How long does the tank take to fill?", "It «never» fills. We cannot add times."),
        ("多少分钟能注满？", "不能直接相加。水池«无法»注满。"),
    ],
)
def test_no_solution_is_masked_in_the_questions_own_words(question, marked):
    check_masks(marked, "no solution", question=question)


def test_the_right_options_letter_is_masked_but_not_the_article():
    check_masks(
        "A city is wanted. Not B. «Paris» is («A»), so choose «A». The best claim is «A»'s.",
        "Paris",
        letter="A",
    )


@pytest.mark.parametrize(
    ("question", "marked"),
    [
        (
            "A ship has 8 sheep on board. How many stay?",
            "The ship has 8 sheep on board. None go, so «8» stay.",
        ),
        ("A ship has 8 sheep on board. How many stay?", "Therefore the ship has «8» sheep on board."),
        ("船上有8只羊，还剩几只？", "题目说船上有8只羊。没有羊下船，剩«8»只。"),
    ],
)
def test_a_restated_question_is_left_and_reported(question, marked):
    edit = check_masks(marked, "8", question=question)
    assert edit.survived == ("8" in edit.text)


def test_a_paraphrased_prose_answer_is_reported_as_surviving():
    edit = by_rules(
        mask_chain, "So he should first pour the water back.", "He should pour the water back first"
    )
    assert (edit.changes, edit.survived) == (0, True)


@pytest.mark.parametrize(
    ("chain", "pruned", "changes"),
    [
        ("Take 48. Then 48/6 = 8.\n\nDone? Eight it is.", "Take 48.\n\nDone?", 2),
        ("先算48。再除以6得八。检查无误！", "先算48。检查无误！", 1),
        ("Divide.\n**Final Answer:**\n\\[\n\\boxed{8}\n\\]\n", "Divide.", 2),
        ("It is 8.", "", 1),
        ("", "", 0),
    ],
)
def test_pruning(chain, pruned, changes):
    edit = by_rules(prune_chain, chain, "8")
    assert (edit.text, edit.changes, edit.method, edit.survived) == (pruned, changes, "rules", False)


def test_every_spelling_goes_and_every_other_number_stays():
    rng = random.Random(0)
    for _ in range(150):
        answer = rng.randrange(2, 10 ** rng.randint(1, 7))
        values = rng.choices([answer, answer + 1, answer * 10, int(f"4{answer}")], k=6)
        lines = [f"We get {rng.choice(spellings(value))} here. " for value in values]
        pairs = list(zip(values, lines, strict=True))
        masked = "".join("We get [MASK] here. " if value == answer else line for value, line in pairs)
        pruned = "".join(line for value, line in pairs if value != answer)
        assert by_rules(mask_chain, "".join(lines), str(answer)).text == masked
        assert by_rules(prune_chain, "".join(lines), str(answer)).text.strip() == pruned.strip()


def test_on_any_text_masking_only_masks_and_pruning_only_deletes():
    rng = random.Random(1)
    for _ in range(400):
        chain, answer = noise(rng), rng.choice(["1", "2", "1/2", "no", "无解", noise(rng)[:8]])
        assert only_masks_differ(chain, by_rules(mask_chain, chain, answer, noise(rng)).text)
        characters = iter(chain)
        assert all(character in characters for character in by_rules(prune_chain, chain, answer).text)


@pytest.mark.slow
def test_real_chains_change_by_masks_alone(public_data):
    with (public_data / "r1_chains" / "chains.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    edited = 0
    for row in rows:
        chain = row["response"].partition("</think>")[0]
        edit = by_rules(mask_chain, chain, row["answer"], row["question"])
        assert only_masks_differ(chain, edit.text)
        assert edit.text.count("[MASK]") == edit.changes
        edited += edit.changes > 0
    assert len(rows) == 634
    assert edited > 600


CHAIN = "We have 3 bags. Each holds 16 nuts. That is 48 nuts. Shared by 6, it is 8. Check again. Yes, 8 each."
TARGET = {"question": "How many?", "answer": "8", "letter": None}


def test_the_mask_control_masks_as_many_other_values():
    like = by_rules(mask_chain, CHAIN, "8")
    edits = [mask_other_values(CHAIN, **TARGET, like=like, seed=str(seed)) for seed in range(8)]
    for edit in edits:
        assert (edit.text.count("[MASK]"), edit.changes, edit.fallback) == (2, 2, None)
        assert len(re.findall(r"\b8\b", edit.text)) == 2
        assert only_masks_differ(CHAIN, edit.text)
    assert len({edit.text for edit in edits}) > 1
    assert mask_other_values(CHAIN, **TARGET, like=like, seed="0") == edits[0]


def test_the_removal_control_removes_as_much_other_text():
    like = by_rules(prune_chain, CHAIN, "8")
    for seed in range(8):
        edit = remove_other_text(CHAIN, **TARGET, like=like, seed=str(seed))
        assert "it is 8." in edit.text
        assert "Yes, 8 each." in edit.text
        assert abs(len(edit.text) - len(like.text)) <= 7
        assert edit.fallback is None


def test_controls_record_a_lack_of_material():
    chain = "Half of 16 is 8. So 8, yes 8."
    masked = mask_other_values(chain, **TARGET, like=by_rules(mask_chain, chain, "8"), seed="0")
    assert (masked.changes, masked.shortfall, masked.fallback) == (2, 1, "not_enough_material")
    removed = remove_other_text(chain, **TARGET, like=by_rules(prune_chain, chain, "8"), seed="0")
    assert (removed.text, removed.shortfall, removed.fallback) == (chain, len(chain), "not_enough_material")
