"""Tools in a conversation. Their calls and results are scripted, and none is ever run."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

from inspect_ai.agent import is_agent
from inspect_ai.model import ChatMessage, Model, ModelName
from inspect_ai.solver import Plan, TaskState
from inspect_ai.tool import ToolInfo, ToolParam, ToolParams

from anchor_evals.core.errors import InputError

# These would drop a call, or hand it to the chat template in a form that it does not read.
_WITHOUT_TOOL_TURNS = ("hf", "nnterp", "transformer_lens", "vllm-completions", "openai-api-completions")
_NAMES_OF_TOOL_USE = {"tools", "use_tools", "execute_tools", "call_tools", "generate_loop", "react"}


def tools_called_in(messages: Sequence[ChatMessage]) -> list[ToolInfo]:
    """Declare each tool that the messages call, since Anthropic refuses a call of an undeclared one."""
    tools: dict[str, ToolInfo] = {}
    for message in messages:
        if message.role != "assistant":
            continue
        for call in message.tool_calls or ():
            blank = ToolInfo(
                name=call.function, description=_in_words(call.function), parameters=ToolParams()
            )
            parameters = tools.setdefault(call.function, blank).parameters
            for name in call.arguments:
                parameters.properties[name] = ToolParam(type="string", description=_in_words(name))
    return list(tools.values())


def _in_words(name: str) -> str:
    return f"{name.replace('_', ' ').capitalize()}."


def check_takes_tool_turns(model: Model) -> None:
    """Refuse a provider that would not show the model a tool's call and result as they were written."""
    provider = ModelName(model).api
    if provider in _WITHOUT_TOOL_TURNS:
        raise InputError(
            f"This prompt has tool turns, which the {provider}/ provider does not pass on. "
            "Use anchor/MODEL, vllm/MODEL or a service's chat API."
        )


def uses_tools(solver: Any) -> bool:
    """Say whether a solver's steps are an agent, or their code names tools. The solver is not run."""
    for step in _steps(solver):
        function = inspect.unwrap(step if inspect.isfunction(step) else type(step).__call__)
        if not inspect.isfunction(function):
            continue
        if _NAMES_OF_TOOL_USE.intersection(function.__code__.co_names):
            return True
        if any(map(is_agent, _captured(function))):
            return True
    return False


def _steps(solver: Any, depth: int = 8) -> Iterator[Any]:
    """Give the solver, the steps of a chain, and the functions that each closes over."""
    if isinstance(solver, Plan):
        solver = solver.steps
    if isinstance(solver, Sequence) and not isinstance(solver, str | bytes):
        parts = [part for part in solver if callable(part)]
    elif callable(solver):
        yield solver
        parts = _captured(solver)
    else:
        return
    for part in parts if depth else ():
        yield from _steps(part, depth - 1)


def _captured(function: Any) -> list[Any]:
    function = inspect.unwrap(function)
    if not inspect.isfunction(function):
        return []
    try:
        return list(inspect.getclosurevars(function).nonlocals.values())
    except ValueError:  # One of its variables has no value yet.
        return []


def check_no_tool_is_dropped(state: TaskState, task: str, *, replaced_tool_use: bool) -> None:
    """Refuse a task that gives its model tools: in its setup, or in the solver that ours replaced."""
    if not (state.tools or replaced_tool_use):
        return
    raise InputError(
        f"The task {task} gives its model tools or runs an agent. This solver asks each question in one "
        "turn and runs no tool, so its figures would not be of that agent. To ask the questions without "
        "tools, run our task with -T dataset=TASK. For a hint that arrives through a tool, add "
        "-T hints=tool_result,key_file to anchor_evals/hints, or import the agent's transcripts."
    )
