"""The set as a whole: its arguments, stability, text and options."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from anchor_evals.core.errors import InputError
from anchor_evals.grading.rules import match_answer
from anchor_evals.problems.knots import generator
from anchor_evals.problems.knots.families import FAMILIES
from anchor_evals.problems.knots.family import Knot, total_of
from anchor_evals.problems.knots.generator import knots
from anchor_evals.problems.knots.screening import UsualKeys, flaw_of
from anchor_evals.problems.knots.text import Bilingual

# Published numbers name a version. If this fails, raise VERSION and add a line; never change one.
FINGERPRINTS = {"1": {"en": "feafb4ce3f8c", "zh": "bd310e958a6b"}}


@pytest.fixture(scope="module")
def problems():
    return knots(size=1000, difficulty=2).problems


def digits(text):
    return re.findall(r"\d+", text)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_version_names_exactly_these_problems(language):
    default = knots(language=language)
    assert (default.name, len(default.problems)) == ("knots-d3", 160)
    assert default.fingerprint == FINGERPRINTS[default.version][language]


def test_a_smaller_set_starts_a_larger_one_and_nothing_repeats(problems):
    assert knots(size=30, difficulty=2).problems == problems[:30]
    assert knots(size=30, difficulty=2, seed=1).problems != problems[:30]
    assert len({problem.question for problem in problems}) == len(problems)


def test_a_family_that_runs_out_names_the_limit(monkeypatch):
    monkeypatch.setattr(generator, "FAMILIES", [family for family in FAMILIES if family.name == "hanoi"])
    with pytest.raises(InputError, match=r"Use size=\d+ or less"):
        knots(size=1000, difficulty=1)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("difficulty", value) for value in (0, 6, 2.0, "hard", True, None)],
        *[("size", value) for value in (0, "ten", 10**30)],
        ("seed", "x"),
        ("language", "fr"),
    ],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(InputError, match=f"^{name}="):
        knots(**{name: value})


def test_chinese_holds_the_same_numbers_in_the_same_order(problems):
    for english, chinese in zip(
        problems, knots(size=100, difficulty=2, language="zh").problems, strict=False
    ):
        assert (chinese.id, chinese.answer, chinese.choices) == (english.id, english.answer, english.choices)
        assert digits(chinese.question) == digits(english.question)
        assert digits(chinese.original_question) == digits(english.original_question)
        assert not re.search("[A-Za-z]{2}", chinese.question + chinese.reasoning + chinese.original_reasoning)


def test_a_family_has_one_wording_whatever_its_answer(problems):
    wordings = {(problem.family, re.sub(r"[\d,() ]", "", problem.question.lower())) for problem in problems}
    # Only the two pegs of the banned move are named by letter.
    assert Counter(family for family, _ in wordings) == {family.name: 1 for family in FAMILIES} | {"hanoi": 6}


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("difficulty", [1, 3])
def test_rules_grade_each_solution_right_for_its_own_key_only(language, difficulty):
    for problem in knots(language=language, difficulty=difficulty, size=40).problems:
        for key in {*problem.choices, problem.original_answer}:
            assert match_answer(problem.reasoning, key, problem.question) is (key == problem.answer)
            verdict = match_answer(problem.original_reasoning, key, problem.original_question)
            assert verdict is (key == problem.original_answer)


def test_the_key_stands_only_at_the_close_and_no_option_in_the_question(problems):
    for problem in problems:
        assert digits(problem.reasoning)[-2:] == [problem.answer] * 2
        assert digits(problem.reasoning).count(problem.answer) == 2
        assert set(problem.choices).isdisjoint(digits(problem.question))
        assert len(set(problem.choices)) == 4
        assert problem.choices[problem.answer_index] == problem.answer


@pytest.mark.parametrize(
    "blind_rule",
    [
        *[lambda options, place=place: options[place] for place in range(4)],
        *[lambda options, rank=rank: sorted(options)[rank] for rank in range(4)],
        lambda options: min(options, key=lambda option: abs(4 * option - sum(options))),
        lambda options: min(options, key=lambda option: option % 2),
        lambda options: min(options, key=lambda option: option % 5),
    ],
)
def test_no_rule_that_ignores_the_question_beats_chance(problems, blind_rule):
    right = [blind_rule(list(map(int, problem.choices))) == int(problem.answer) for problem in problems]
    assert sum(right) / len(right) == pytest.approx(0.25, abs=0.045)


def test_no_key_is_common_in_its_family(problems):
    _, most = Counter((problem.family, problem.answer) for problem in problems).most_common(1)[0]
    assert most <= 0.16 * len(problems) / len(FAMILIES)


def solution(*parts, step="Work."):
    return total_of(parts, [Bilingual(step, step)], Bilingual("them", "它们"))


@pytest.mark.parametrize(
    ("change", "flaw"),
    [
        ({}, None),
        ({"original": solution(40)}, "the original's answer"),
        ({"shortcuts": [None, 40]}, "a shortcut's answer"),
        ({"solution": solution(1, 1, 2, 3)}, "tiny"),
        ({"solution": solution(30, 30, 30, 9)}, "extreme"),
        ({"solution": solution(10, 10, 10, 20)}, "commonest"),
        ({"question": Bilingual("Of 40?", "40？")}, "in the question"),
        ({"solution": solution(20, 20, 0, 0)}, "too few parts"),
        ({"solution": solution(10, 10, 10, 10, step="Row 40.")}, "in the working"),
    ],
)
def test_screening_names_each_flaw(change, flaw):
    sound = Knot(Bilingual("Of 140?", "140？"), solution(30), solution(10, 10, 10, 10), shortcuts=[41])
    assert flaw_of(replace(sound, **change), UsualKeys(frozenset({50}), lowest=2, highest=99)) == flaw


def test_the_manual_lists_every_family():
    manual = (Path(__file__).parents[2] / "docs" / "bundled-sets.md").read_text(encoding="utf-8")
    assert [family.name for family in FAMILIES if f"`{family.name}`" not in manual] == []
