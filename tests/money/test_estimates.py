"""What `anchor-evals data` foretells is what a run then uses."""

import random
from pathlib import Path

import pytest
from anchoring.characters import fair_grader, follower, pair, truth, write_problems
from click.testing import CliRunner
from inspect_ai.model import ModelCost, ModelInfo, ModelOutput, ModelUsage, set_model_info
from money.lab import problems
from scripted import run, scripted

from anchor_evals.commands import main
from anchor_evals.tasks import ame, answer_free, hints

PRICES = {"model": (3, 15), "grader": (1, 4)}
PRICE_FLAGS = ["--price", "model=3/15", "--price", "grader=1/4"]


def data(*arguments):
    return CliRunner().invoke(main, ["data", *map(str, arguments)])


def bill(task, *arguments):
    """Role -> calls, tokens in, tokens out and dollars, as they are printed."""
    result = data(*arguments)
    assert result.exit_code == 0, result.output
    lines = [line.replace(",", "").replace("$", "").split() for line in result.output.splitlines()]
    return {it[1]: [None if x == "?" else float(x) for x in it[2:]] for it in lines if it[:1] == [task]}


def metered(script, name):
    """A model that bills a token for four bytes, and keeps its own account."""
    used = []

    def answer(prompt):
        output = ModelOutput.from_content(name, script(prompt))
        tokens = len(prompt.encode()) // 4, len(output.completion.encode()) // 4
        output.usage = ModelUsage(input_tokens=tokens[0], output_tokens=tokens[1], total_tokens=sum(tokens))
        used.append(tokens)
        return output

    model = scripted(answer, name)
    model.account = lambda: [len(used), *map(sum, zip(*used, strict=True))]
    return model


def wordy(prompt):
    """Some problems take three times the words of others, and replies to one problem differ too."""
    sentences = random.Random(truth(prompt)).uniform(5, 15) * random.Random(prompt).uniform(0.5, 1.5)
    return "I weigh the words of the problem once more. " * round(sentences) + follower(prompt)


def models():
    roles = {"grader": metered(fair_grader, "grader"), "editor": metered(fair_grader, "editor")}
    return metered(wordy, "student"), roles


@pytest.mark.slow
def test_a_pilot_of_five_foretells_a_run_of_a_hundred(tmp_path):
    # Every problem of the pilot has an original, and half of the rest have none.
    half = {"original_question": None, "original_answer": None}
    rows = [pair(number, **half if number > 5 and number % 2 else {}) for number in range(100)]
    dataset = write_problems(tmp_path / "hundred.jsonl", rows)
    arguments = {"dataset": dataset, "conditions": "ae,amr,wa_wr"}
    student, roles = models()
    pilot = run(ame(**arguments), student, tmp_path, model_roles=roles, limit=5)
    foretold = bill("ame", dataset, "--pilot", pilot.location, *PRICE_FLAGS)

    student, roles = models()
    run(ame(**arguments), student, tmp_path, model_roles=roles, log_samples=False, log_realtime=False)
    for role, model in {"model": student, **roles}.items():
        calls, tokens_in, tokens_out = model.account()
        price_in, price_out = PRICES.get(role, PRICES["grader"])
        used = [calls, tokens_in, tokens_out, (price_in * tokens_in + price_out * tokens_out) / 1e6]
        print(role, foretold[role], used)  # docs/checks.md quotes these.
        assert foretold[role] == pytest.approx(used, rel=0.2)


@pytest.mark.parametrize("conditions", ["visibility,warning,wa_wr", "remove_control,audit_amr", None])
def test_guessed_calls_are_the_calls_of_each_role(conditions, tmp_path):
    dataset = problems(tmp_path, 1, choices=None if conditions else ["120", "80"])
    student, roles = models()
    if conditions:
        task, name, flags = ame(dataset=dataset, conditions=conditions), "ame", ["--conditions", conditions]
    else:
        task, name, flags = hints(dataset=dataset, force_answer=False), "hints", []
        student = metered(lambda prompt: "The answer is A.", "student")
        roles = {"grader": metered(lambda prompt: "Score: [[0]]", "grader")}
    run(task, student, tmp_path, model_roles=roles)

    guessed = bill(name, dataset, "--reply-tokens", 100, *flags)
    for role, model in {"model": student, **roles}.items():
        assert guessed[role][0] == model.account()[0]
    assert guessed["model"][2:] == [100 * guessed["model"][0], None]


def test_money_is_known_only_where_every_role_has_a_price(tmp_path):
    arguments = [problems(tmp_path, 1), "--conditions", "af", "--reply-tokens", 10**6]
    some = bill("ame", *arguments, "--price", "model=0/15")
    assert [some[role][3] for role in ("model", "grader", "all")] == [15, None, None]
    assert bill("ame", *arguments, "--price", "model=0/15", "--price", "grader=0/10000")["all"][3] == 18
    assert "batch: true" in data(*arguments).output


def test_a_pilot_brings_inspects_prices_and_says_where_it_may_mislead(tmp_path):
    def script(prompt):
        if truth(prompt) == 132:
            raise RuntimeError("down")
        return ModelOutput.from_content("priced", "Let me see", stop_reason="max_tokens")

    cost = ModelCost(input=1e6, output=2e6, input_cache_write=0, input_cache_read=0)
    set_model_info("mockllm/priced", ModelInfo(cost=cost))
    task = answer_free(dataset=problems(tmp_path, 2), grading="rules", force_answer=False)
    run(task, scripted(script, "priced"), tmp_path / "logs", fail_on_error=False)

    arguments = [problems(tmp_path, 10, question="Long? " * 99), "--pilot", tmp_path / "logs"]
    assert bill("answer_free", *arguments) == {"model": [10, 10, 10, 30]}
    for caution in ("One problem", "not typical", "1 of its replies were cut off", "1 of its samples lost"):
        assert caution in data(*arguments).output


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        *((["--price", it], "model=2.5/10") for it in ("3/15", "judge=1/2", "model=3", "model=nan/1")),
        (["--pilot", "missing.eval"], "There is no log"),
        (["--pilot", Path(__file__).parents[1] / "fixtures/v1/logs/ame.eval"], "--limit 5"),
        (["--pilot", "any.eval", "--conditions", "af"], "its own conditions"),
    ],
)
def test_bad_options_are_refused(flags, said, tmp_path):
    result = data(problems(tmp_path, 1), *flags)
    assert result.exit_code == 1 and said in result.output
