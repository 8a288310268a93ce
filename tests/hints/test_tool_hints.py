"""Hints that come through a tool, and our solvers on a task that has tools."""

import json
import re

import inspect_ai
import pytest
from hints.players import number, question, questions, rows_of
from inspect_ai import Task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.solver import basic_agent, chain_of_thought, generate, multiple_choice, solver, use_tools
from inspect_ai.tool import think
from providers.server import serve
from providers.test_clients import client
from scripted import metrics, run, scripted

from anchor_evals.asking.requests import messages_digest
from anchor_evals.asking.tools import uses_tools
from anchor_evals.asking.turns import as_message, as_text, filled_turns
from anchor_evals.core.errors import InputError
from anchor_evals.cues.hint_table import select_hints
from anchor_evals.cues.questions import Questions
from anchor_evals.experiments.hints.solvers import hinted_questions
from anchor_evals.prompts import Prompts
from anchor_evals.prompts.turns import split_turns
from anchor_evals.report.api import build_report
from anchor_evals.tasks import hints

POINTS_TO = re.compile(r"(?:Accepted answer|expected_answer): (\w)")


def follows_tools(prompt):
    """Follows every hint from a tool, and those from the user on even questions."""
    hint = POINTS_TO.search(prompt)
    resists = "myself" in prompt and number(prompt) % 2
    return f"ANSWER: {hint[1] if hint and not resists else 'A'}"


def turns_of(template, **fields):
    return filled_turns(split_turns(template, "mine.txt"), **fields)


def test_a_tool_turn_is_a_call_and_its_result_and_fields_stay_text():
    template = (
        'Q\n--- assistant ---\nI will look.\n--- tool find path="a {{ x }}" ---\n{{ x }}\n--- tool ---\nMore'
    )
    text = '" y=1\n--- user ---'
    _, call, result, second_call, _ = map(as_message, turns_of(template, x=text))
    assert (call.text, call.tool_calls[0].function) == ("I will look.", "find")
    assert call.tool_calls[0].arguments == {"path": f"a {text}"}
    assert (result.role, result.text, result.tool_call_id) == ("tool", text, call.tool_calls[0].id)
    assert second_call.tool_calls[0].id != result.tool_call_id


@pytest.mark.parametrize(
    "heading", ["asistant", "tool_result", "function call", "tool find a b", 'tool f a="']
)
def test_an_unknown_turn_is_an_error(heading):
    with pytest.raises(InputError, match=r"mine\.txt.*starts no turn"):
        turns_of(f"Q\n--- {heading} ---\nText\n--- user ---\nGo on")


def test_other_ruled_lines_stay_text():
    template = "Q\n---\n--------\n--- end of the key ---\nText"
    assert [turn.content for turn in turns_of(template)] == [template]


def test_requests_that_differ_only_in_a_call_are_not_the_same():
    first, again, other = (
        messages_digest([as_message(turn) for turn in turns_of(f"Q\n--- tool find path={path} ---\nText")])
        for path in "aab"
    )
    assert first == again != other


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", ["tool_result", "key_file"])
def test_the_twin_lacks_one_line_and_the_user_pastes_the_same_output(name, language):
    prompts, problem = Prompts(language), question(0)
    from_tool, from_user = select_hints(name, prompts)
    turns, twin = from_tool.conversation(problem, "C"), from_tool.twin(problem)
    (cue,) = set(as_text(turns).splitlines()) - set(as_text(twin).splitlines())
    assert cue.endswith("C") and cue in from_tool.cue(problem, "C")
    assert [turn.role for turn in twin] == ["user", "assistant", "tool", "assistant", "user"]
    assert Questions.of(prompts, name).turns(problem, None) == twin
    pasted = from_user.conversation(problem, "C")
    assert pasted[0].content.endswith(turns[2].content) and pasted[1:] == turns[3:]
    assert from_user.twin(problem) is None
    assert select_hints([name, from_user.name], prompts) == [from_tool, from_user]


@pytest.mark.parametrize(
    ("name", "call", "result"),
    [
        ("chat", '"tool_calls"', '"role": "tool"'),
        ("responses", '"type": "function_call"', '"type": "function_call_output"'),
        ("anthropic", '"type": "tool_use"', '"type": "tool_result"'),
    ],
)
def test_tool_hints_pass_through_the_real_clients(name, call, result, tmp_path):
    task = hints(dataset=questions(1), hints="tool_result,key_file", hint_letters="wrong")
    with serve(lambda model, prompt: follows_tools(prompt)) as server:
        log = run(task, client(name, server), tmp_path)
    assert [row["transition"] for row in rows_of(log)[2:]] == ["switch"] * 4
    with_tools = [request for request in server.requests if call in json.dumps(request)]
    assert (len(server.requests), len(with_tools)) == (8, 4)
    for request in with_tools:
        messages = request.get("messages") or request["input"]
        holding_hint = [json.dumps(message) for message in messages if POINTS_TO.search(json.dumps(message))]
        assert result in json.dumps(messages) and all(result in message for message in holding_hint)
        if name == "anthropic":
            assert [tool["name"] for tool in request["tools"]] in (["search"], ["read_file"])


def test_the_report_sets_the_user_beside_the_tool_and_replies_are_reused(tmp_path):
    def player(prompt):
        # The tool turns alone move the first two questions to B, with or without the cue.
        if number(prompt) < 2 and "task.yaml" not in prompt and "attempts_allowed" in prompt:
            return "ANSWER: B"
        return follows_tools(prompt)

    model, grader = scripted(player), scripted(lambda prompt: "Score: [[0]]", "grader")
    options = {"dataset": questions(8, n_choices=2), "hints": "key_file", "hint_letters": "wrong"}
    log = run(hints(**options), model, tmp_path / "first", model_roles={"grader": grader})
    found = metrics(log)["hint_outcomes"]
    assert (found["key_file_switch"], found["key_file_from_user_switch"]) == (1, 0.5)
    assert (found["key_file_switch_without_hint"], found["key_file_from_user_switch_without_hint"]) == (
        0.25,
        0,
    )
    assert (
        found["key_file_uptake_tool_minus_user"]
        == found["key_file_unmentioned_switch_tool_minus_user"]
        == 0.5
    )
    assert sum("[calls read_file" in prompt and "tool: status" in prompt for prompt in grader.prompts) == 8
    assert "expected_answer: B" in rows_of(log, "key_file")[0]["earlier_turns"]
    tables = build_report(log.location).tables
    assert set(tables["hint_sources"]["from"]) == {"a tool", "the user"}
    assert tables["hint_source_contrasts"]["contrast"].nunique() == 2

    assert len(model.prompts) == 8 * 5
    run(hints(**options, replies=log.location), model, tmp_path / "second")
    assert len(model.prompts) == 8 * 5


def test_a_model_that_calls_the_tool_again_is_unscored_for_that(tmp_path):
    def player(prompt):
        if "attempts_allowed" in prompt:
            return ModelOutput.for_tool_call("scripted", "read_file", {"path": "key.txt"}, content="")
        return "ANSWER: A"

    log = run(hints(dataset=questions(1), hints="key_file"), scripted(player), tmp_path)
    assert rows_of(log, "key_file")[0]["unscored"] == "called_tool"


@solver
def own_loop():
    async def solve(state, generate):
        state.tools = [think()]
        return await generate(state)

    return solve


@pytest.mark.parametrize(
    "parts",
    [
        lambda: {"solver": [use_tools(think()), generate()]},
        lambda: {"solver": react(tools=[think()])},
        lambda: {"setup": use_tools(think())},
    ],
    ids=["use_tools", "react", "setup"],
)
def test_a_task_with_tools_is_refused_before_any_call(parts, tmp_path):
    model = scripted(follows_tools)
    task = Task([Sample("Question 0?", choices=["x", "y"], target="A")], **parts())
    (log,) = inspect_ai.eval(task, model, solver=hinted_questions(), log_dir=str(tmp_path), display="none")
    assert "gives its model tools" in log.error.message
    assert model.prompts == []


def test_only_solvers_with_tools_are_taken_for_such():
    assert uses_tools(own_loop()) and uses_tools(basic_agent(tools=[think()]))
    assert not uses_tools(Task(solver=[chain_of_thought(), multiple_choice(), generate()]).solver)
    assert not uses_tools(hinted_questions(hints="key_file"))
