import asyncio
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from rules.spelling import noise

from anchor_evals.experiments.anchoring.edits.masking import mask_chain
from anchor_evals.grading.rules import match_answer, same_answer
from anchor_evals.prompts import Prompts

KEYS = ["8", "无解", "yes", "Monday", "15:30", "Bob", r"2\sqrt{2}"]
UNITS = [
    "9",
    "1,000",
    " ",
    "\n",
    "8 ",
    "8. ",
    "一",
    "\\boxed{",
    "{",
    "(",
    "\\[",
    "$",
    "answer is ",
    "one hundred ",
    "!",
    "1 in 4 ",
]


@pytest.mark.slow
def test_a_megabyte_is_graded_and_masked():
    hostile = "".join(
        unit * (1_000_000 // len(UNITS) // len(unit)) + "x" for unit in UNITS if "8" not in unit
    )
    reply = hostile.ljust(1_000_000) + "\nThe answer is 8."
    assert [key for key in KEYS if match_answer(reply, key)] == ["8"]
    edit = asyncio.run(
        mask_chain(reply, question="", answer="8", letter=None, editor=None, prompts=Prompts())
    )
    assert edit.text == reply[:-2] + "[MASK]."


def test_latex_is_neither_run_nor_worked_out_without_bound(tmp_path):
    bombs = [
        f"__import__('pathlib').Path('{tmp_path}/ran').touch()",
        "9^{9^{9^{9}}}",
        "(9^{999})^{999}",
        r"\{(((9^{999})+1)^{999}+1)^{999}, 1\}",
        r"[1, ((99^{999}+1)^{999}+1)^{999})",
        r"\{(x+y+z+1)^{999}, 2\}",
        r"\{9^{999*999*999}, \sqrt[0.000000001]{9}\}",
        r"[0, \sin(99999999999999999999^{2999}))",
        "x(" * 4 + "y+" * 60 + "1" + ")" * 4,
        "99999999!",
        r"\binom{10^{99}}{10^{9}}",
        "1e999999999",
        r"\frac{1}{0}",
        "(" * 70 + "1" + ")" * 70,
        "9" * 5000,
    ]
    # Off the main thread, where a timeout by signal would raise.
    with ThreadPoolExecutor(1) as pool:
        for key in ("8", r"2\sqrt{2}"):
            verdicts = pool.map(match_answer, [rf"\boxed{{{bomb}}}" for bomb in bombs], [key] * len(bombs))
            assert set(verdicts) <= {False, None}
    assert not (tmp_path / "ran").exists()


def test_no_reply_raises_and_a_last_box_decides():
    rng = random.Random(0)
    for _ in range(300):
        text = noise(rng)
        match_answer(text, rng.choice(KEYS))
        assert same_answer(text, text)
        assert match_answer(text + "\n\nSo \\boxed{77}.", "77")
        assert not match_answer(text + " 77\n\nSo \\boxed{78}.", "77")
