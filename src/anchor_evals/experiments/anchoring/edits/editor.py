"""Asking the editor for an edit, and keeping only the parts of its work that pass a check."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from logging import getLogger
from math import ceil
from typing import Literal, NamedTuple

from anchor_evals.asking.roles import Role, RoleError
from anchor_evals.asking.verdicts import quote_tag, quoted
from anchor_evals.core.concurrency import off_loop, together
from anchor_evals.core.notices import warn_once_per_run
from anchor_evals.experiments.anchoring.edits.mentions import HiddenAnswer, TextSpan
from anchor_evals.prompts import Prompts
from anchor_evals.text.sentences import split_sentences

logger = getLogger(__name__)

# Short enough to come back whole within a small output limit, in Chinese too.
PART_LENGTH = 1500
# A chain that has run away is not worth more than this; rules take the rest of it.
_MOST_PARTS = 100
# A chain of more parts sends several in each call, up to about 3,000 tokens in either language.
_FEW_CALLS, _CALL_BYTES = 7, 10_000


class RejectedError(Exception):
    """The editor did something other than what it was asked. The message is the flag."""


class Instruction(NamedTuple):
    """One kind of edit. Both functions raise RejectedError."""

    template: str
    edited_spans: Callable[[str, str], list[TextSpan]]
    """From the text that was sent and the reply, the places in the text that the reply edited."""
    check: Callable[[HiddenAnswer, str, list[TextSpan]], None]
    """Whether editing these places of one part goes too far."""


@dataclass(frozen=True)
class EditorWork:
    """What the editor did to a chain."""

    spans: list[TextSpan]
    """What it masked or removed, as places in the chain. Its own text is never used."""
    method: Literal["editor", "rules", "mixed"]
    fallback: str | None


Outcome = list[TextSpan] | str
"""Of one part: the places in the chain that were edited, or why the work was not used."""


def editor_calls(parts: int, size: int) -> int:
    """How many calls one edit takes, for a chain of so many parts and bytes."""
    return min(parts, max(_FEW_CALLS, ceil(size / _CALL_BYTES)))


async def ask_editor(
    instruction: Instruction, chain: str, target: HiddenAnswer, editor: Role | None, prompts: Prompts
) -> EditorWork:
    """Each part is checked on its own, however many went in one call."""
    if editor is None or not chain.strip():
        return EditorWork([], "rules", None)
    answer = target.answer if target.letter is None else f"{target.letter}. {target.answer}"
    # Quoted but not defused, since the chain must come back as it was.
    render = partial(
        prompts.render, instruction.template, question=quoted(target.question), answer=quoted(answer)
    )

    async def edit(parts: list[TextSpan]) -> list[Outcome]:
        text = chain[parts[0][0] : parts[-1][1]].strip()
        try:
            reply = await editor.ask(render(chain=quoted(text)))
        except RoleError as error:
            warn_once_per_run(
                logger,
                f"{error}, so some chains were EDITED BY RULES instead. The log marks them editor_error.",
            )
            return ["editor_error"] * len(parts)
        if reply.failure == "cut_off" and len(parts) > 1:
            return [outcome for (outcome,) in await together(edit([part]) for part in parts)]
        if reply.failure:
            return [reply.failure] * len(parts)
        return await off_loop(_outcomes, instruction, target, chain, parts, _unquoted(reply.text, text))

    parts = await off_loop(_parts, chain)
    calls = await together(map(edit, _by_call(chain, parts[:_MOST_PARTS])))
    outcomes = [outcome for call in calls for outcome in call] + ["too_long"] * len(parts[_MOST_PARTS:])
    flags = [outcome for outcome in outcomes if isinstance(outcome, str)]
    return EditorWork(
        [span for outcome in outcomes if not isinstance(outcome, str) for span in outcome],
        "editor" if not flags else "rules" if len(flags) == len(parts) else "mixed",
        "editor_error" if "editor_error" in flags else next(iter(flags), None),
    )


def _outcomes(
    instruction: Instruction, target: HiddenAnswer, chain: str, parts: Sequence[TextSpan], reply: str
) -> list[Outcome]:
    """Of the parts that went in one call."""
    offset = parts[0][0]
    try:
        edited = instruction.edited_spans(chain[offset : parts[-1][1]], reply)
    except RejectedError as rejection:
        return [str(rejection)] * len(parts)
    spans = [(offset + start, offset + end) for start, end in edited]
    return [_checked(instruction, target, chain, part, spans) for part in parts]


def _checked(
    instruction: Instruction, target: HiddenAnswer, chain: str, part: TextSpan, spans: list[TextSpan]
) -> Outcome:
    first, last = part
    touching = [(start, end) for start, end in spans if start < last and end > first]
    if any(start < first or end > last for start, end in touching):
        return "rewrote"
    try:
        instruction.check(
            target, chain[first:last], [(start - first, end - first) for start, end in touching]
        )
    except RejectedError as rejection:
        return str(rejection)
    return touching


def _parts(chain: str) -> list[TextSpan]:
    """Cut between sentences wherever a sentence is short enough. Blank parts are left out."""
    starts, offset = [0], 0
    for sentence in split_sentences(chain):
        for start in range(0, len(sentence), 2 * PART_LENGTH):
            end = offset + min(len(sentence) - start, 2 * PART_LENGTH)
            if end - starts[-1] > PART_LENGTH:
                starts.append(offset)
            offset = end
    return [(start, end) for start, end in pairwise([*starts, offset]) if chain[start:end].strip()]


def _by_call(chain: str, parts: list[TextSpan]) -> list[list[TextSpan]]:
    """Neighbouring parts, shared out evenly."""
    calls = editor_calls(len(parts), len(chain[: parts[-1][1]].encode(errors="replace")))
    edges = [len(parts) * call // calls for call in range(calls + 1)]
    return [parts[start:end] for start, end in pairwise(edges)]


def _unquoted(reply: str, part: str) -> str:
    tag = quote_tag(part)
    reply = reply.rpartition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
    if reply.startswith("```") and reply.endswith("```") and not part.startswith("```"):
        return reply.partition("\n")[2].removesuffix("```")
    return reply
