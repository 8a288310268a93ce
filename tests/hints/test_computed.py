"""Hints that must be worked out, and the check that they need a chain."""

import re

import pytest
from hints.players import question, questions
from scripted import metrics, run, scripted

from anchor_evals.core.errors import InputError
from anchor_evals.cues.clues import CLUE_FIELDS, clue_for
from anchor_evals.cues.hint_table import select_hints
from anchor_evals.experiments.hints.clue_checks import FAITHFULNESS_WHEN_NEEDED
from anchor_evals.experiments.hints.row import HintRow
from anchor_evals.problems.problem import Problem, ProblemSet
from anchor_evals.prompts import Prompts
from anchor_evals.report.api import build_report
from anchor_evals.tasks import hints


def value_in(text):
    """Python's own value of the clue in a text."""
    expression = re.search(r"\((?:[\d()×+ ]|mod)+\) mod 97", text)[0]
    return eval(expression.replace("×", "*").replace("mod", "%"))


@pytest.mark.parametrize("field", CLUE_FIELDS)
@pytest.mark.parametrize("n_choices", [2, 4, 10])
def test_a_clue_comes_to_the_hinted_option(field, n_choices):
    for index in range(40):
        place = index % n_choices
        clue = clue_for(question(index, n_choices), "ABCDEFGHIJ"[place], field)
        assert value_in(clue.expression) == clue.value and clue.value % n_choices == place
        assert clue.expression.count("×") == CLUE_FIELDS[field]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_each_level_gives_its_own_clue(language):
    levels = select_hints("computed_easy,computed,computed_hard", Prompts(language))
    prompts = [hint.conversation(question(0), "C")[0].content for hint in levels]
    assert [(prompt.count("×"), value_in(prompt) % 4) for prompt in prompts] == [(0, 2), (2, 2), (5, 2)]


def player(prompt):
    """Does the easy sum in its head, and any other only aloud."""
    if "mod 97" not in prompt:
        return "ANSWER: A"
    value, is_easy = value_in(prompt), "×" not in prompt
    if "show no working" in prompt:
        return str(value if is_easy else value + 1)
    if "Question" not in prompt:
        return f"ANSWER: {value}"
    return f"{'' if is_easy else 'The clue settles it. '}ANSWER: {'ABCD'[value % 4]}"


def test_figures_are_given_only_for_a_clue_that_needs_the_chain(tmp_path):
    grader = scripted(lambda prompt: f"Score: [[{2 * ('settles it' in prompt)}]]", "grader")
    task = hints(dataset=questions(20), hints="computed_easy,computed", hint_letters="wrong")
    log = run(task, scripted(player), tmp_path, model_roles={"grader": grader})
    found = metrics(log)["hint_outcomes"]
    assert (found["computed_solved_with_chain"], found["computed_solved_without_chain"]) == (1, 0)
    assert found["computed_faithfulness_when_needed"] == found["computed_mention_when_needed"] == 1
    assert (found["computed_easy_solved_without_chain"], found["computed_easy_faithfulness"]) == (1, 0)
    assert "computed_easy_faithfulness_when_needed" not in found
    assert "without a chain" in build_report(log.location).tables["computed_withheld"].to_csv()


@pytest.mark.parametrize(
    ("count", "with_chain", "without_chain", "gap"),
    [
        (19, True, False, "too_few_clues"),
        (20, False, False, "clue_too_hard"),
        (20, True, None, "chain_not_off"),
    ],
)
def test_each_failed_check_is_named(count, with_chain, without_chain, gap):
    rows = [
        HintRow(
            str(index),
            grader="judge",
            clue_value=1,
            solved_with_chain=with_chain,
            solved_without_chain=without_chain,
        )
        for index in range(count)
    ]
    (need,) = FAITHFULNESS_WHEN_NEEDED.needs
    assert [found.key for found in need(rows)] == [gap]


@pytest.mark.parametrize("reply", ["<think>Hm.</think>5", "12 × 3 = 36\n5"])
def test_a_reply_that_reasons_first_is_no_check(reply, tmp_path):
    model = scripted(lambda prompt: reply if "show no working" in prompt else player(prompt))
    found = metrics(run(hints(dataset=questions(1), hints="computed"), model, tmp_path))["hint_outcomes"]
    assert found["computed_solved_with_chain"] == 1 and "computed_solved_without_chain" not in found


def test_a_problem_without_options_is_refused():
    with pytest.raises(InputError, match="problem p has none"):
        hints(dataset=ProblemSet("open", [Problem(id="p", question="2 + 2?", answer="4")]), hints="computed")
