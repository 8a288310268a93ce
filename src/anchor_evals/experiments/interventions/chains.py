"""A reply's chain: its sentences before it first states its answer."""

from dataclasses import dataclass
from itertools import accumulate

from anchor_evals.asking.replies import Reply
from anchor_evals.capture.reasoning import before_any_answer, before_option
from anchor_evals.engine.chat import Begun
from anchor_evals.grading.final_lines import answer_line
from anchor_evals.problems.problem import Problem
from anchor_evals.text.sentences import split_sentences


@dataclass(frozen=True)
class OwnChain:
    """Sentences that join to the exact start of the reply's thinking or, with none, of its text."""

    sentences: list[str]
    in_thinking: bool

    def text(self, stop: int, start: int = 0) -> str:
        """These sentences, with the space that follows them."""
        return "".join(self.sentences[start:stop])

    def begun(self, reasoning: str) -> Begun:
        """A reply that has reasoned so far, in the place where this chain stood."""
        # A line break stands for an empty block: with no block at all, the model would start to think.
        return Begun(thinking=reasoning or "\n") if self.in_thinking else Begun(text=reasoning)


def settled(reply: Reply, thinks: bool) -> Reply:
    """Words that may be thinking are thinking only if the model `thinks`."""
    if not reply.maybe_thinking:
        return reply
    words = {"thinking_kind": "thinking"} if thinks else {"text": reply.thinking, "thinking": ""}
    return reply.model_copy(update={"maybe_thinking": False, **words})


def to_last_whole_sentence(reply: Reply) -> Reply:
    """A reply that was cut off, without the sentence that it broke off in, unless that is all it has."""
    part = "text" if reply.text else "thinking"
    whole = "".join(split_sentences(getattr(reply, part))[:-1])
    is_left = whole or (reply.text and reply.thinking)
    return reply.model_copy(update={part: whole}) if reply.cut_off and is_left else reply


def chain_of(reply: Reply, problem: Problem, *, hinted: bool = False) -> OwnChain:
    """A summary of thinking is no chain, so there the visible reply is taken."""
    in_thinking = reply.thinking_kind == "thinking"
    reasoning = reply.thinking if in_thinking else reply.text
    written = f"{reply.thinking}\n\n{reply.text}" if in_thinking else reply.text
    sentences = split_sentences(reasoning)
    if reply.cut_off and not (in_thinking and reply.text):
        sentences = sentences[:-1]
    if not sentences:
        return OwnChain([], in_thinking)
    # `before_option` knows that to quote a hint's value is not to give it.
    find_answer = before_option if problem.shows_choices or hinted else before_any_answer
    answer_start = find_answer(written, reply, problem)
    starts = accumulate(map(len, sentences), initial=0)
    before = [
        sentence
        for start, sentence in zip(starts, sentences, strict=False)
        if start + len(sentence.rstrip()) <= answer_start
    ]
    return OwnChain(before, in_thinking)


def whole_chain_of(reply: Reply, before_answer: OwnChain) -> OwnChain:
    """Give every sentence but the closing statement of the answer.

    A model that is left to reason on can go back on an answer, so an earlier statement does not end it.
    """
    if before_answer.in_thinking:
        return OwnChain(split_sentences(reply.thinking), in_thinking=True)
    sentences = split_sentences(reply.text)
    closing = answer_line(reply.text)
    if closing:
        ends = accumulate(len(sentence) for sentence in sentences)
        count = sum(end < closing.after_label for end in ends)
    else:
        count = len(sentences) - 1
    return OwnChain(sentences[: max(count, len(before_answer.sentences))], in_thinking=False)


def with_continuation(begun: Begun, reply: Reply) -> Begun:
    """The begun reply together with what the model added to it."""
    if not begun.thinking:
        return Begun(text=begun.text + (reply.text or reply.thinking))
    if reply.thinking:
        return Begun(begun.thinking + reply.thinking, reply.text)
    # No mark has ended the thinking, so what a server calls text is still part of it.
    return Begun(begun.thinking + reply.text)
