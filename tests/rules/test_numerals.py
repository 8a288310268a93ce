import random
from fractions import Fraction

import cn2an
import pytest
from rules.spelling import noise, spellings

from anchor_evals.grading.numerals import find_numerals
from anchor_evals.text.sentences import split_sentences


def amounts(text):
    return [str(number.ratio) for number in find_numerals(text) if number.role == "amount"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,234.5 and 1,2,3 and 100，200", ["2469/2", "1", "2", "3", "100", "200"]),
        ("5-3, 5 - 3, x-3, x = -3, -$4", ["5", "3", "5", "3", "3", "-3", "-4"]),
        ("ten minus three is seven; it is minus three", ["10", "3", "7", "-3"]),
        ("2 1/2, 2½, two and a half, 2 and a half, 二又二分之一, 两个半", ["5/2"] * 6),
        (r"\frac34, \dfrac{3}{4}, three-quarters, 四分之三, 75 percent, .75", ["3/4"] * 6),
        ("three quarters and two dimes", ["3", "2"]),
        ("a dozen, half a dozen, three point one four", ["12", "6", "157/50"]),
        (r"3万, 3e4, 3 \times 10^{4}, 30 thousand, 三万", ["30000"] * 5),
        ("1/0 and 25/12/2026", ["1", "0", "25", "12", "2026"]),
        ("Step 2: x_1 and x^2\n3. Then\n第4步 星期五", []),
        ("No one knows which one; one of them is someone often alone.", []),
        ("一共一样，十分统一，三角形的零件", []),
        ("only one of them, 一个, 十分钟", ["1", "1", "10"]),
        ("8. That is all.", []),
        ("8.", ["8"]),
    ],
)
def test_amounts(text, values):
    assert amounts(text) == values


def test_every_spelling_reads_back_whole():
    rng = random.Random(0)
    for value in [*range(2, 130), *(rng.randrange(10 ** rng.randint(3, 9)) for _ in range(300))]:
        for spelling in spellings(value):
            (number,) = find_numerals(f"we get {spelling} here")
            assert (number.value, number.start, number.end) == (value, 7, 7 + len(spelling)), spelling


def test_every_fraction_reads_back():
    rng = random.Random(1)
    for _ in range(200):
        top, bottom = rng.randint(1, 999), rng.randint(2, 999)
        chinese = f"{cn2an.an2cn(bottom)}分之{cn2an.an2cn(top)}"
        for spelling in (f"{top}/{bottom}", rf"\frac{{{top}}}{{{bottom}}}", chinese):
            assert amounts(spelling) == [str(Fraction(top, bottom))], spelling


def test_any_text_is_read_in_order_and_split_without_loss():
    rng = random.Random(2)
    for _ in range(1000):
        text = noise(rng)
        edges = [edge for number in find_numerals(text) for edge in (number.start, number.end)]
        assert edges == sorted(edges), text
        assert "".join(split_sentences(text)) == text


def test_sentences():
    sentences = ["Mr. Li has 2.5 kg. ", "So:\n", "\\[\n1 + 1\n\\]\n", "1. Add 5! ", "好。", "对吗？", "Yes"]
    assert split_sentences("".join(sentences)) == sentences
