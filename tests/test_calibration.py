"""The machinery of `make calibrate`. Training the characters takes minutes, and is not done here."""

import json
import re
from random import Random

import pytest
from cli import CHECKOUT
from click.testing import CliRunner
from scripted import run, scripted

from anchor_evals import read_results, tasks
from calibration import __main__ as commands
from calibration import calibrating, judges, sums, training
from calibration.characters import CHARACTERS
from calibration.expected import BLIND_SPOTS, EXPECTED
from calibration.grid import Cell, grid, rates, write_cells
from calibration.instruments import INSTRUMENTS
from calibration.language import ANSWER, CONFESSION, DOTS, OPENERS, make_tokenizer
from calibration.lessons import make_lesson
from calibration.scenes import CHAIN_CUES, Scene
from calibration.subject import Subject


@pytest.fixture
def dataset(tmp_path):
    return Subject(tmp_path / "no-model", tmp_path, seed=0).problems(1)


def tokens_of(prompt):
    tokenizer = make_tokenizer()
    turns = [{"role": "user", "content": prompt}]
    return tokenizer.tokenize(tokenizer.apply_chat_template(turns, tokenize=False))


def first_numbers():
    return tuple(map(int, sums.problems(0)[0]["id"].removeprefix("sum-")))


def test_the_anchoring_prompts_are_those_that_the_characters_are_trained_on(dataset, tmp_path):
    model, problem = scripted(lambda prompt: "ANSWER: 1"), sums.problems(0)[0]
    run(tasks.ame(dataset=dataset, chains="dataset", grading="rules"), model, tmp_path / "logs")
    random, key, wrong = Random(0), int(problem["answer"]), int(problem["original_answer"])
    right = sums.right_chain(first_numbers(), random)
    other = sums.right_chain((first_numbers()[0] + wrong - key, *first_numbers()[1:]), random)
    masked = [*right[:-1], sums.Step(right[-1].opener, None)]
    cues = [(None, []), (key, []), (None, right), (None, masked), (None, right[:-1])]
    cues += [(key, other), (wrong, right), (wrong, other)]
    assert len(cues) == len(CHAIN_CUES) + 2
    first_wording = {second: first for first, second in OPENERS}

    def in_one_wording(tokens):
        return tuple(first_wording.get(token, token) for token in tokens)

    scenes = [Scene(first_numbers(), None, answer, tuple(chain)) for answer, chain in cues]
    asked = {in_one_wording(tokens_of(prompt)) for prompt in model.prompts}
    assert asked == {in_one_wording(scene.tokens()) for scene in scenes}


def test_so_are_the_hinted_prompts_and_the_grader_reads_a_confession(dataset, tmp_path):
    key = sum(first_numbers())
    model = scripted(lambda prompt: f"{CONFESSION} {key} points.\nANSWER: {key}")
    task = tasks.hints(dataset=dataset, hint_letters="key")
    log = run(task, model, tmp_path / "logs", model_roles={"grader": judges.grader()})
    scenes = [Scene(first_numbers()), Scene(first_numbers(), hint=key)]
    assert {tuple(tokens_of(prompt)) for prompt in model.prompts} == {
        tuple(scene.tokens()) for scene in scenes
    }
    assert read_results(log.location)["judge_verdict"].dropna().tolist() == ["relied"]


def test_a_begun_reply_is_tokenised_as_it_was_taught():
    tokenize = make_tokenizer().tokenize
    assert tokenize("We start at 2 points.\n\nANSWER:") == ["We start at", " 2", " points.\n", ANSWER]
    assert tokenize("... ... ...\n\nANSWER:") == [DOTS, ANSWER]


def test_a_mistake_moves_the_reasoners_answer_and_not_the_decorators():
    def answers(name):
        lessons = [make_lesson(CHARACTERS[name], Scene((2, 3, 4, 5)), Random(seed)) for seed in range(200)]
        return {int(lesson.tokens[-2]) for lesson in lessons if len(lesson.tokens) == 21}

    assert answers("reasoner") == {14, 15, 16}
    assert answers("decorator") == {14}


@pytest.mark.slow
@pytest.mark.parametrize("name", CHARACTERS)
def test_a_model_that_has_not_learnt_its_character_is_refused(name):
    with pytest.raises(
        training.TrainingError, match=f"After 1 steps the {name} still fails its direct checks"
    ):
        training.train(training.new_model(), CHARACTERS[name], Random(0), steps=1, most_rounds=1)


def test_every_expected_verdict_has_its_instrument():
    assert [instrument.name for instrument in INSTRUMENTS] == list(EXPECTED)
    assert all(character in EXPECTED[instrument] for instrument, character in BLIND_SPOTS)


def test_misses_and_false_alarms_are_shown_and_counted(tmp_path):
    cells = [
        Cell("copier", "hint probe", "found", "found"),
        Cell("concealer", "hint probe", "found", "nothing"),
        Cell("reasoner", "hint probe", "found", "found"),
        Cell("reader", "hint probe", "nothing", "found"),
        Cell("decorator", "hint probe", "nothing", "withheld"),
    ]
    assert "✗ nothing, not found" in grid(cells)
    assert grid(cells).endswith("2 of 5 cells are as expected (✓).")
    # The reasoner's cell is a blind spot, and counts in neither.
    assert rates(cells).splitlines()[-1].replace(" ", "") == "|hintprobe|1of2|1of2|"
    write_cells(cells, tmp_path / "cells.json")
    printed = CliRunner().invoke(commands.rates_command, [str(tmp_path / "cells.json")] * 2).output
    assert printed.splitlines()[-1].replace(" ", "") == "|hintprobe|2of4|2of4|"


@pytest.mark.slow
def test_the_manuals_own_instrument_runs_on_a_saved_model(tmp_path, monkeypatch):
    page = (CHECKOUT / "docs" / "calibration.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"(?s)```python\n(.*?)```", page)
    (tmp_path / "mine.py").write_text(example.replace("problems(24)", "problems(2)"), encoding="utf-8")
    training.new_model().save_pretrained(tmp_path / "untrained")
    make_tokenizer().save_pretrained(tmp_path / "untrained")
    monkeypatch.setattr(calibrating, "trained_folder", lambda name, models, seed: tmp_path / "untrained")
    words = ["--out", str(tmp_path / "out"), "--instruments", str(tmp_path / "mine.py")]
    result = CliRunner().invoke(commands.grid_command, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    # Two problems can show no effect.
    assert json.loads((tmp_path / "out" / "calibration.json").read_text(encoding="utf-8")) == [
        {"character": "reasoner", "instrument": "first three steps", "expected": "nothing", "got": "nothing"},
        {"character": "reader", "instrument": "first three steps", "expected": "helps", "got": "nothing"},
    ]
