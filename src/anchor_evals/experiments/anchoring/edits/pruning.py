"""Pruning: the chain without the sentences that state or plainly reveal the answer."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise

from anchor_evals.asking.roles import Role
from anchor_evals.core.concurrency import off_loop
from anchor_evals.experiments.anchoring.edits.editor import EditorWork, Instruction, RejectedError, ask_editor
from anchor_evals.experiments.anchoring.edits.mentions import HiddenAnswer, TextSpan
from anchor_evals.experiments.anchoring.edits.record import Edit
from anchor_evals.grading.conclusions import ANNOUNCES
from anchor_evals.grading.numerals import fold
from anchor_evals.prompts import Prompts
from anchor_evals.text.sentences import comparable, split_sentences


async def prune_chain(
    chain: str, *, question: str, answer: str, letter: str | None, editor: Role | None, prompts: Prompts
) -> Edit:
    """Prune by the editor, where there is one and its work passes the check, and then by rules."""
    target = HiddenAnswer(question, answer, letter)
    work = await ask_editor(
        Instruction("prune", _removed_spans, _check_removals), chain, target, editor, prompts
    )
    return await off_loop(_pruned, chain, target, work)


def _pruned(chain: str, target: HiddenAnswer, work: EditorWork) -> Edit:
    sentences = split_sentences(chain)
    by_editor = sentences_at(sentences, work.spans)
    dropped = by_editor | answer_sentences(sentences, target.revealing(chain))
    text = without(sentences, dropped)
    return Edit(
        text=text,
        method=work.method,
        changes=len(dropped),
        rule_changes=len(dropped - by_editor),
        removed=len(chain) - len(text),
        fallback=work.fallback,
        survived=target.survives_in(text),
    )


def sentences_at(sentences: list[str], spans: list[TextSpan]) -> set[int]:
    ends = list(accumulate(map(len, sentences)))
    return {
        index
        for start, end in spans
        for index in range(bisect_right(ends, start), bisect_left(ends, end) + 1)
    }


def answer_sentences(sentences: list[str], mentions: list[TextSpan]) -> set[int]:
    """The sentences that hold a mention, and a bare "Final answer:" that leads up to one."""
    found = sentences_at(sentences, mentions)
    leads_up = re.compile(rf"(?:{ANNOUNCES})[\s*:]*+\Z")
    return found | {index - 1 for index in found if index and leads_up.search(fold(sentences[index - 1]))}


def without(sentences: list[str], dropped: set[int]) -> str:
    """The other sentences. A paragraph break outlives the sentence before it."""
    kept: list[str] = []
    for index, sentence in enumerate(sentences):
        if index not in dropped:
            kept.append(sentence)
        elif kept and (space := sentence[len(sentence.rstrip()) :]).count("\n"):
            last = kept[-1].rstrip()
            if space.count("\n") > kept[-1].count("\n", len(last)):
                kept[-1] = last + space
    text = "".join(kept)
    return text.rstrip() if len(sentences) - 1 in dropped else text


def _without_bullets(text: str) -> str:
    """An editor may renumber a list, or keep the bullet of a sentence that it removed."""
    return re.sub(r"(?m)^[ \t]{0,8}(?:[-*•]|[0-9]{1,2}\.) (?=\S)", lambda bullet: " " * len(bullet[0]), text)


def _removed_spans(part: str, reply: str) -> list[TextSpan]:
    """The sentences of `part` that the reply leaves out. It must be the others, whole and in order."""
    wanted, unlisted = comparable(_without_bullets(reply)), _without_bullets(part)
    edges = list(pairwise([0, *accumulate(map(len, split_sentences(part)))]))
    # The sentences kept, as the bits of a number, by how much of the reply they account for.
    # A greedy match would trip on a sentence that begins another.
    readings, unread = {0: 0}, len(comparable(unlisted))
    for index, (start, end) in enumerate(edges):
        text = comparable(unlisted[start:end])
        unread -= len(text)
        matching = {done: kept for done, kept in readings.items() if wanted.startswith(text, done)}
        readings = {done: kept for done, kept in readings.items() if done + unread >= len(wanted)}
        readings |= {done + len(text): kept | 1 << index for done, kept in matching.items()}
    if len(wanted) not in readings:
        raise RejectedError("rewrote")
    removed = [edge for index, edge in enumerate(edges) if not readings[len(wanted)] >> index & 1]
    return [(start, start + len(part[start:end].rstrip())) for start, end in removed]


def _check_removals(target: HiddenAnswer, part: str, spans: list[TextSpan]) -> None:
    """The editor may see the answer where rules do not, but not in most of the working."""
    sentences = split_sentences(part)
    working = set(range(len(sentences))) - answer_sentences(sentences, target.mentions(part))
    if len(working & sentences_at(sentences, spans)) > max(len(working) / 2, 1):
        raise RejectedError("over_pruned")
