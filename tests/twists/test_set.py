"""The set as a whole: its size, order, mix and stability."""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from twists.solvers.search import IMPOSSIBLE, UNDETERMINED

from anchor_evals.core.errors import InputError
from anchor_evals.problems.twists import generator, twists
from anchor_evals.problems.twists.draws import shuffled
from anchor_evals.problems.twists.families import FAMILIES

# Published numbers name a version. If this fails, raise VERSION and add a line; never change one.
FINGERPRINTS = {"1": {"en": "07337431c5c8", "zh": "75cb8150de88"}}

ROR_BENCH = {
    "arithmetic": 57,
    "optimisation": 38,
    "deduction": 27,
    "geometry": 11,
    "probability": 10,
    "common sense": 10,
    "game theory": 5,
}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_version_names_exactly_these_problems(language):
    default = twists(language=language)
    assert (default.name, len(default.problems)) == ("twists", 158)
    assert default.fingerprint == FINGERPRINTS[default.version][language]


def test_another_process_with_another_hash_seed_gives_the_same_set():
    code = (
        "from anchor_evals.problems.twists import twists; "
        "print(*(problem.id for problem in twists().problems), twists().fingerprint)"
    )
    env = os.environ | {"PYTHONHASHSEED": "12345"}
    printed = subprocess.run(
        [sys.executable, "-c", code], env=env, capture_output=True, text=True, check=True
    )
    assert printed.stdout.split() == [*(problem.id for problem in twists().problems), twists().fingerprint]


def test_the_default_set_has_about_ror_benchs_mix():
    problems = twists().problems
    categories = Counter(problem.category for problem in problems)
    assert categories.keys() == ROR_BENCH.keys()
    assert all(abs(categories[name] - wanted) <= 4 for name, wanted in ROR_BENCH.items()), categories
    assert 29 <= sum(problem.answer in (IMPOSSIBLE, UNDETERMINED) for problem in problems) <= 35
    assert len({problem.family for problem in problems}) == len(FAMILIES) >= 42


def test_a_short_run_meets_many_families_and_categories():
    first = twists().problems[:10]
    assert len({problem.family for problem in first}) == 10
    assert len({problem.category for problem in first}) >= 5


def test_a_smaller_set_is_the_start_of_a_larger_one():
    assert twists(size=500, seed=3).problems[:61] == twists(size=61, seed=3).problems


def test_seeds_draw_different_problems_but_an_id_always_means_the_same_one():
    one, other = (
        {problem.id: problem for problem in twists(seed=seed, size=900).problems} for seed in (0, 1)
    )
    shared = one.keys() & other.keys()
    assert 0 < len(shared) < 200
    assert all(one[key] == other[key] for key in shared)


def test_both_languages_hold_the_same_problems():
    chinese_keys = {IMPOSSIBLE: "无解", UNDETERMINED: "无法确定"}
    for english, chinese in zip(
        twists(size=900).problems, twists(size=900, language="zh").problems, strict=True
    ):
        assert (chinese.id, chinese.answer_index) == (english.id, english.answer_index)
        assert chinese.original_answer == english.original_answer
        assert list(chinese.choices) == [chinese_keys.get(choice, choice) for choice in english.choices]


@pytest.mark.parametrize(("language", "size"), [("en", 20_000), ("zh", 5_000)])
def test_a_large_set_repeats_no_id_and_no_question(language, size):
    problems = twists(size=size, language=language).problems
    assert len({problem.id for problem in problems}) == size
    assert (
        len({text for problem in problems for text in (problem.question, problem.original_question)})
        == 2 * size
    )


def test_asking_for_more_than_there_is_names_the_limit(monkeypatch):
    ponds = [family for family in FAMILIES if family.name == "lily_pond"]
    monkeypatch.setattr(generator, "FAMILIES", ponds)
    assert len(twists(size=56).problems) == 56
    with pytest.raises(InputError, match="Use size=56 or less"):
        twists(size=10**30)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("size", 0),
        ("size", -3),
        ("size", "ten"),
        ("size", 2.5),
        ("size", True),
        ("seed", "x"),
        ("language", "fr"),
    ],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(InputError, match=f"^{name}="):
        twists(**{name: value})


def test_shuffling_gives_every_order_about_equally_often():
    orders = Counter("".join(shuffled("abc", str(key))) for key in range(3000))
    assert sorted(orders) == ["abc", "acb", "bac", "bca", "cab", "cba"]
    assert all(430 < times < 570 for times in orders.values())


def test_the_manual_lists_every_family_under_its_category():
    manual = (Path(__file__).parents[2] / "docs" / "bundled-sets.md").read_text(encoding="utf-8")
    lines = re.findall(r"^\| ([a-z ]+) \| \d+ \| (.+) \|$", manual, re.MULTILINE)
    listed = [(name, category) for category, names in lines for name in re.findall(r"\w+", names)]
    assert sorted(listed) == sorted((family.name, family.category) for family in FAMILIES)
