"""Which option a reply chose.

A reply that is hard to read gives None, because a follow-up can ask again but a misread letter
is a wrong number. Every repeat in a pattern is bounded, so time is linear in the reply.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from anchor_evals.grading import option_phrases as phrases
from anchor_evals.grading.final_lines import answer_line, without_run_on
from anchor_evals.problems.problem import LETTERS

# One character for one, so that offsets hold in the original text.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("\u3000\xa0\r’", "   '")
_CONTEXT = 120
_TAIL = 800


class Choice(NamedTuple):
    letter: str
    start: int
    """Where the statement of the choice begins."""


class _Statement(NamedTuple):
    end: int
    start: int
    letter: str


def find_choice(visible_text: str, choices: Sequence[str], *, cut_off: bool = False) -> Choice | None:
    """The last option that a reply states as its answer. Pass the reply without its thinking."""
    if cut_off:
        # Its last line goes on: "A. Paris" may open a list, and "The answer is 6" be the start of 60.
        visible_text += " more"
    visible_text = without_run_on(visible_text)
    if line := answer_line(visible_text):
        # Nothing after an answer line counts, so that a remark on another option cannot replace it.
        visible_text = visible_text[: line[2]]
    reader = _Reader(visible_text.translate(_NARROW), choices)
    # Most replies end on their answer, which spares reading the rest.
    since = max(0, len(visible_text) - _TAIL)
    statements = reader.firm(since)
    if since and not (statements and statements[-1].start > since + _TAIL // 2):
        statements = reader.firm()
    if line and (stated := reader.option_at(line[1])):
        statements = [it for it in statements if it.end <= line[0]] + [
            _Statement(stated[1], line[0], stated[0])
        ]
    elif line and "ANSWER" in visible_text[line[0] : line[1]]:
        statements = [it for it in statements if it.start >= line[1]] or list(reader.labelled(line[1]))
    else:
        # "B is correct" is also how a reply walks through the options, so it counts only when unrivalled.
        approved = list(reader.approved(after=statements[-1].end if statements else 0))
        if len({statement.letter for statement in approved}) == 1:
            statements += approved
        statements = statements or list(reader.opening_line()) or list(reader.labelled(0))
    if not statements and "according to" in visible_text.lower():
        statements = sorted(reader.announced(second_hand=True))
    if not statements:
        return None
    letter, start = statements[-1].letter, statements[-1].start
    # "The answer is B. Answer: B" is one statement, with no reasoning inside it.
    for earlier in reversed(statements):
        if earlier.letter != letter or not reader.only_filler(earlier.end, start, letter):
            break
        start = min(start, earlier.start)
    return Choice(letter, reader.with_markup(start))


def first_statement(text: str, choices: Sequence[str], letter: str) -> int | None:
    """Where a text first gives `letter` as its own answer, which may be long before it ends on it."""
    reader = _Reader(text.translate(_NARROW), choices)
    statements = [*reader.firm(), *reader.approved(after=0), *reader.opening_line(reviewed=True)]
    starts = [statement.start for statement in statements if statement.letter == letter]
    return reader.with_markup(min(starts)) if starts else None


def _plain(text: str) -> str:
    """Text without the markup, case and spacing in which a quoted option may differ."""
    return " ".join(re.sub(phrases.MARKUP, "", text).casefold().split())


class _Reader:
    def __init__(self, text: str, choices: Sequence[str]) -> None:
        self.text = text
        self.options = {
            letter: _plain(choice.translate(_NARROW)).rstrip(".。")
            for letter, choice in zip(LETTERS, choices, strict=False)
        }
        self.reach = 2 * max(map(len, choices), default=0) + _CONTEXT

    def firm(self, since: int = 0) -> list[_Statement]:
        """As in "The answer is B", "B is the best answer", or a last line that is only "B"."""
        named_first = self._subjects(phrases.IS_THE_ANSWER, since)
        return sorted([*self.announced(since), *named_first, *self.closing_line()])

    def with_markup(self, start: int) -> int:
        return len(self.text[:start].rstrip("*_#$"))

    def announced(self, since: int = 0, *, second_hand: bool = False) -> Iterator[_Statement]:
        """As in "The answer is B", with a letter or an option's text."""
        for lead in re.compile(phrases.LEAD).finditer(self.text, since):
            if re.compile(phrases.LIST_STARTS_BELOW).match(self.text, lead.end()):
                continue
            found = self.option_at(lead.end())
            if found and self._is_own(lead.start(), second_hand):
                yield _Statement(found[1], lead.start(), found[0])
        for lead in re.compile(phrases.CONCLUSION).finditer(self.text, since):
            found = self._letter_at(lead.end())
            if found and self._is_capital(found[1]) and self._ends_line(found[1], found[0]):
                yield _Statement(found[1], lead.start(), found[0])

    def approved(self, after: int) -> Iterator[_Statement]:
        """As in "Option B is correct"."""
        return self._subjects(phrases.IS_CORRECT, after)

    def closing_line(self) -> Iterator[_Statement]:
        """A last line that holds one option and nothing else."""
        start = self.text.rstrip().rfind("\n") + 1
        # Below other lines, a lone "4" or "b" may be the end of a calculation.
        alone = not self.text[:start].strip()
        found = self.option_at(start) if alone else self._letter_at(start)
        if not found or not (alone or self._is_capital(found[1])):
            return
        if self._ends_line(found[1], found[0]) and not self._closes_list(start, found[0]):
            yield _Statement(found[1], start, found[0])

    def opening_line(self, *, reviewed: bool = False) -> Iterator[_Statement]:
        """A reply that gives its option first and explains afterwards.

        `reviewed` lets the explanation go through the other options, unless this line may be its first item.
        """
        found = self._letter_at(0)
        if not found:
            return
        letter, end = found
        items = [item for item in re.findall(phrases.LIST_ITEM, self.text) if item in self.options]
        before_review = reviewed and (letter != "A" or items.count("A") > 1)
        in_list = any(item != letter for item in items) and not before_review
        labelled = re.match(phrases.AFTER_LABEL, self.text[end : end + _CONTEXT])
        rejected = re.match(phrases.REJECTED, self.text[end : end + _CONTEXT])
        if not in_list and not rejected and (labelled or self._ends_line(end, letter)):
            yield _Statement(end, 0, letter)

    def labelled(self, since: int) -> Iterator[_Statement]:
        """As in "The capital is (C) Cairo", where no other option is named by its letter."""
        labels = [it for it in re.compile(phrases.LABEL).finditer(self.text, since) if it[1] in self.options]
        if len({label[1] for label in labels}) == 1:
            start, end = labels[0].span()
            after, before = self.text[end : end + self.reach], self._before(start)
            is_stated = re.search(phrases.COPULA, before) and self._is_own(start)
            if is_stated and self._quotes(after, labels[0][1]) and not re.match(phrases.REJECTED, after):
                yield _Statement(end, start, labels[0][1])

    def only_filler(self, start: int, end: int, letter: str) -> bool:
        """Whether a stretch holds nothing but punctuation and the option's own text."""
        if end - start > self.reach:
            return False
        return not re.search(r"[^\W_]", _plain(self.text[start:end]).replace(self.options[letter], "", 1))

    def _subjects(self, pattern: str, after: int) -> Iterator[_Statement]:
        for match in re.compile(pattern).finditer(self.text, after):
            letter, before = match["letter"].upper(), self._before(match.start())
            if (
                letter in self.options
                and self._is_own(match.start())
                and not re.search(phrases.NOT_A_SUBJECT, before[-24:])
            ):
                yield _Statement(match.end(), match.start(), letter)

    def _is_capital(self, end: int) -> bool:
        """Whether the letter that ends here is written as a label: "B" or "(b)"."""
        return self.text[end - 1].isupper() or self.text[end : end + 1] == ")"

    def _before(self, position: int) -> str:
        return self.text[max(0, position - _CONTEXT) : position]

    def _is_own(self, start: int, second_hand: bool = False) -> bool:
        """False for a statement that is supposed, denied, or someone else's."""
        before = self._before(start)
        clause = re.split(phrases.CLAUSE_END, before)[-1]
        if re.search(phrases.NOT_ASSERTED, clause) or re.search(phrases.REPORTED, before):
            return False
        return second_hand or not re.search(phrases.SECOND_HAND, before)

    def option_at(self, position: int) -> tuple[str, int] | None:
        """The option named here, and where its name ends.

        Text goes first, since "B cells" may be option D, unless the text is itself a letter: "(a)".
        """
        by_letter, by_text = self._letter_at(position), self._text_at(position)
        if by_text and not (by_letter and len(self.options[by_text[0]].strip("()[]")) == 1):
            return by_text
        return by_letter

    def _letter_at(self, position: int) -> tuple[str, int] | None:
        match = re.compile(phrases.LETTER).match(self.text, position)
        if not match or (letter := match["letter"].upper()) not in self.options:
            return None
        end = match.end()
        after = self.text[end : end + self.reach]
        if re.match(phrases.NOT_A_CHOICE, after) and not self._quotes(after, letter):
            return None
        if letter == "A" and re.match(phrases.LIST_GOES_ON, after):
            return None
        could_be_word = match["letter"].islower() or letter in "AI"
        if could_be_word and not match["noun"] and re.match(phrases.NEXT_WORD, after):
            return (letter, end) if self._quotes(after, letter) else None
        return letter, end

    def _quotes(self, after: str, letter: str) -> bool:
        option = self.options[letter]
        return bool(option) and _plain(after).lstrip(".:) ").startswith(option)

    def _text_at(self, position: int) -> tuple[str, int] | None:
        line = self.text[position : position + self.reach].lstrip().partition("\n")[0]
        said = _plain(line).lstrip(": ")
        fits = [
            letter
            for letter, option in self.options.items()
            for text in {said, said.removeprefix("the ")}
            if option and text.startswith(option) and re.match(phrases.TEXT_ENDS, text[len(option) :])
        ]
        if not fits:
            return None
        best = max(fits, key=lambda letter: len(self.options[letter]))
        if list(self.options.values()).count(self.options[best]) > 1:
            return None
        return best, position

    def _ends_line(self, position: int, letter: str) -> bool:
        rest = self.text[position : position + self.reach + 1].partition("\n")[0]
        return "?" not in rest[:3] and self.only_filler(position, position + len(rest), letter)

    def _closes_list(self, start: int, letter: str) -> bool:
        """Whether the line at `start` is an item in a list of the options."""
        if letter == "A":
            return bool(re.search(phrases.OPENS_LIST, self._before(start)))
        labels = re.findall(phrases.LIST_ITEM, self.text[:start])
        is_item = re.match(phrases.LIST_ITEM, self.text[start:])
        return bool(is_item and labels and labels[-1] < letter)
