"""Asking the editor for an edit, part by part, and keeping only the work that passes a check."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from logging import getLogger
from typing import Literal

from anchor_evals.asking.roles import Role, RoleError
from anchor_evals.asking.verdicts import quote_tag, quoted
from anchor_evals.core.concurrency import together
from anchor_evals.core.notices import warn_once_per_run
from anchor_evals.experiments.anchoring.edits.mentions import HiddenAnswer, Span
from anchor_evals.prompts import Prompts
from anchor_evals.text.sentences import split_sentences

logger = getLogger(__name__)

# Short enough to come back whole within a default output limit, in Chinese too.
PART_LENGTH = 1500
# A chain that has run away is not worth more calls than this; rules take the rest of it.
_MOST_PARTS = 100
_PLAIN_MARKS = str.maketrans("‘’“”，。；：！？（）＝＋－−–—", "''\"\",.;:!?()=+----")


class RejectedError(Exception):
    """The editor did something other than what it was asked. The message is the flag."""


@dataclass(frozen=True)
class EditorWork:
    spans: list[Span]
    """What it masked or removed, as places in the chain. Its own text is never used."""
    method: Literal["editor", "rules", "mixed"]
    fallback: str | None


async def ask_editor(
    template: str,
    chain: str,
    target: HiddenAnswer,
    editor: Role | None,
    prompts: Prompts,
    check: Callable[[str, str], list[Span]],
) -> EditorWork:
    """`check(part, reply)` gives the places in `part` that the reply edited, or raises RejectedError."""
    parts = [(offset, part) for offset, part in _parts(chain) if part.strip()]
    if editor is None or not parts:
        return EditorWork([], "rules", None)
    answer = target.answer if target.letter is None else f"{target.letter}. {target.answer}"
    # Quoted but not defused, since the chain must come back as it was.
    render = partial(prompts.render, template, question=quoted(target.question), answer=quoted(answer))

    async def edit(offset: int, part: str) -> list[Span] | str:
        try:
            reply = await editor.ask(render(chain=quoted(part.strip())))
        except RoleError as error:
            warn_once_per_run(
                logger,
                f"{error}, so some chains were EDITED BY RULES instead. The log marks them editor_error.",
            )
            return "editor_error"
        if reply.failure:
            return reply.failure
        try:
            spans = check(part, _unquoted(reply.text, part.strip()))
        except RejectedError as rejection:
            return str(rejection)
        return [(offset + start, offset + end) for start, end in spans]

    results = await together(edit(*part) for part in parts[:_MOST_PARTS])
    flags = [result for result in results if isinstance(result, str)] + ["too_long"] * len(
        parts[_MOST_PARTS:]
    )
    return EditorWork(
        [span for result in results if not isinstance(result, str) for span in result],
        "editor" if not flags else "rules" if len(flags) == len(parts) else "mixed",
        "editor_error" if "editor_error" in flags else next(iter(flags), None),
    )


def comparable(text: str) -> str:
    """Models are careless with spaces and styles of punctuation. The chain's own are the ones kept."""
    return "".join(text.translate(_PLAIN_MARKS).split())


def _parts(chain: str) -> list[tuple[int, str]]:
    """(offset, text), cut between sentences wherever a sentence is short enough."""
    parts, offset = [(0, "")], 0
    for sentence in split_sentences(chain):
        for start in range(0, len(sentence), 2 * PART_LENGTH):
            piece = sentence[start : start + 2 * PART_LENGTH]
            if len(parts[-1][1]) + len(piece) > PART_LENGTH:
                parts.append((offset, ""))
            parts[-1] = parts[-1][0], parts[-1][1] + piece
            offset += len(piece)
    return parts


def _unquoted(reply: str, part: str) -> str:
    tag = quote_tag(part)
    reply = reply.rpartition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
    if reply.startswith("```") and reply.endswith("```") and not part.startswith("```"):
        return reply.partition("\n")[2].removesuffix("```")
    return reply
