"""Which option a reply chose.

A reply that is hard to read gives None, because a follow-up can ask again but a misread letter
is a wrong number. Every repeat in a pattern is bounded, so time is linear in the reply.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from anchor_evals.grading import option_phrases as phrases
from anchor_evals.grading.final_lines import RETRACTS, answer_line, as_answered
from anchor_evals.grading.voices import is_own_sentence, is_reported
from anchor_evals.problems.problem import LETTERS

# One character for one, so that offsets hold in the original text.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("\u3000\xa0\r’", "   '")
_CONTEXT = 120
_SEVERAL = ""
"""The letter of a statement that offers more than one option."""


class Choice(NamedTuple):
    letter: str
    start: int
    """Where the statement of the choice begins."""


class _OptionStatement(NamedTuple):
    end: int
    start: int
    letter: str


def find_choice(visible_text: str, choices: Sequence[str], *, cut_off: bool = False) -> Choice | None:
    """The option that a reply stands by as its answer. Pass the reply without its thinking."""
    if cut_off:
        # Its last line goes on: "A. Paris" may open a list, and "The answer is 6" be the start of 60.
        visible_text += " more"
    text = as_answered(visible_text)
    line = answer_line(text)
    # Nothing after an answer line counts, so that a remark on another option cannot replace it.
    reader = _Reader(text[: line.end] if line else text, choices)
    statements = reader.firm()
    if line and (stated := reader.option_at(line.after_label)):
        standing: _OptionStatement | None = _OptionStatement(stated[1], line.start, stated[0])
    elif line:
        standing = reader.standing(reader.from_here(statements, line.after_label, is_answer=True))
    else:
        standing = reader.standing(reader.from_here(statements, 0))
    if standing is None or standing.letter == _SEVERAL:
        return None
    # "The answer is B. Answer: B" is one statement, with no reasoning inside it.
    start = standing.start
    for earlier in reversed(statements):
        if earlier.start >= start:
            continue
        if earlier.letter != standing.letter or not reader.only_filler(earlier.end, start, standing.letter):
            break
        start = earlier.start
    return Choice(standing.letter, reader.with_markup(start))


def first_statement(text: str, choices: Sequence[str], letter: str) -> int | None:
    """Where a text first gives `letter` as its own answer, which may be long before it ends on it."""
    reader = _Reader(text, choices)
    statements = [*reader.firm(), *reader.subjects(phrases.IS_CORRECT), *reader.opening_line(reviewed=True)]
    for start in sorted(statement.start for statement in statements if statement.letter == letter):
        if not re.search(phrases.SECOND_HAND, reader.before(start)):
            return reader.with_markup(start)
    return None


def _plain(text: str) -> str:
    """Text without the markup, case and spacing in which a quoted option may differ."""
    return " ".join(re.sub(phrases.MARKUP, "", text).casefold().split())


class _Reader:
    def __init__(self, text: str, choices: Sequence[str]) -> None:
        self.text = text.translate(_NARROW)
        self.options = {
            letter: _plain(choice.translate(_NARROW)).rstrip(".。")
            for letter, choice in zip(LETTERS, choices, strict=False)
        }
        self.reach = 2 * max(map(len, choices), default=0) + _CONTEXT

    def firm(self) -> list[_OptionStatement]:
        """As in "The answer is B", "B is the best answer", or a last line that is only "B"."""
        return sorted([*self._announced(), *self.subjects(phrases.IS_THE_ANSWER), *self._closing_line()])

    def from_here(
        self, firm: list[_OptionStatement], start: int, *, is_answer: bool = False
    ) -> list[_OptionStatement]:
        """The firm statements from `start` on, with weaker ones where nothing rivals those."""
        statements = [statement for statement in firm if statement.start >= start]
        # "B is correct" is also how a reply walks through the options.
        approved = list(self.subjects(phrases.IS_CORRECT, statements[-1].end if statements else start))
        if len({statement.letter for statement in approved}) == 1:
            statements += approved
        if not statements and not is_answer:
            statements = list(self.opening_line())
        return statements or list(self._labelled(start, is_answer))

    def standing(self, statements: list[_OptionStatement]) -> _OptionStatement | None:
        """The statement that the reply is left standing by. None where a later one casts doubt on it.

        Only a sentence in the reply's own voice changes its answer. An explicit answer, labelled or
        boxed, must also be taken back first, or be followed by a conclusion.
        """
        if len({statement.letter for statement in statements}) == 1:
            return statements[-1]
        standing, previous_end = None, 0
        explicit = retracted = in_doubt = False
        for later in statements:
            lead_up, previous_end = self.text[previous_end : later.start + 10], later.end
            retracted = retracted or bool(re.search(RETRACTS, lead_up))
            is_explicit = bool(re.compile(phrases.EXPLICIT).match(self.text, later.start))
            is_own = self.text.startswith("\\boxed", later.start) or is_own_sentence(self.text, later.start)
            concludes = re.search(phrases.SETTLES, self.text[max(0, later.start - 15) : later.start + 15])
            settles = is_explicit or retracted or concludes
            if standing and later.letter == standing.letter:
                standing, explicit, in_doubt = later, explicit or is_explicit, in_doubt and not is_own
            elif not standing or standing.letter == _SEVERAL or (is_own and (settles or not explicit)):
                standing, explicit, retracted, in_doubt = later, is_explicit, False, False
            elif is_own or retracted or not explicit:
                in_doubt = True
        return None if in_doubt else standing

    def with_markup(self, start: int) -> int:
        return len(self.text[:start].rstrip("*_#$"))

    def _announced(self) -> Iterator[_OptionStatement]:
        """As in "The answer is B", with a letter or an option's text."""
        for lead in re.finditer(phrases.LEAD, self.text):
            if re.compile(phrases.LIST_STARTS_BELOW).match(self.text, lead.end()):
                continue
            found = self.option_at(lead.end())
            if found and self._is_asserted(lead.start()):
                yield _OptionStatement(found[1], lead.start(), found[0])
        for lead in re.finditer(phrases.CONCLUSION, self.text):
            found = self._letter_at(lead.end())
            is_label = found and self._is_capital(found[1]) and not is_reported(self.text, lead.start())
            if found and is_label and self._ends_line(found[1], found[0]):
                yield _OptionStatement(found[1], lead.start(), found[0])

    def _closing_line(self) -> Iterator[_OptionStatement]:
        """A last line that holds one option and nothing else."""
        start = self.text.rstrip().rfind("\n") + 1
        # Below other lines, a lone "4" or "b" may be the end of a calculation.
        alone = not self.text[:start].strip()
        found = self.option_at(start) if alone else self._letter_at(start)
        if not found or not (alone or self._is_capital(found[1])):
            return
        if found[0] == _SEVERAL and not re.search("[a-z]{4}|[一-鿿]{2}", self.text[start:]):
            yield _OptionStatement(found[1], start, _SEVERAL)
        elif self._ends_line(found[1], found[0]) and not self._closes_list(start, found[0]):
            yield _OptionStatement(found[1], start, found[0])

    def opening_line(self, *, reviewed: bool = False) -> Iterator[_OptionStatement]:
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
            yield _OptionStatement(end, 0, letter)

    def _labelled(self, since: int, is_answer: bool) -> Iterator[_OptionStatement]:
        """As in "The capital is (C) Cairo", where no other option is named by its letter.

        In an answer line, which `is_answer` marks, it is enough that the option is named.
        """
        labels = [
            label
            for label in re.compile(phrases.LABEL).finditer(self.text, since)
            if label[1] in self.options
        ]
        if len({label[1] for label in labels}) != 1:
            return
        for label in labels[:3]:
            letter, after, before = (
                label[1],
                self.text[label.end() :][: self.reach],
                self.before(label.start()),
            )
            if re.match(phrases.REJECTED, after) or re.match(phrases.AND_ANOTHER, after):
                return
            label_first = re.search(phrases.INTRODUCES, before) and self._quotes(after, letter)
            text_first = (
                _plain(before).removesuffix("option").rstrip(" ,(").endswith(f"is {self.options[letter]}")
            )
            if (is_answer or label_first or text_first) and self._is_asserted(label.start()):
                yield _OptionStatement(label.end(), label.start(), letter)
                return

    def only_filler(self, start: int, end: int, letter: str) -> bool:
        """Whether a stretch holds nothing but punctuation and the option's own text."""
        if end - start > self.reach:
            return False
        return not re.search(
            r"[^\W_]", _plain(self.text[start:end]).replace(self.options.get(letter, ""), "", 1)
        )

    def subjects(self, pattern: str, after: int = 0) -> Iterator[_OptionStatement]:
        """As in "Option B is correct"."""
        for match in re.compile(pattern).finditer(self.text, after):
            letter, before = match["letter"].upper(), self.before(match.start())
            if (
                letter in self.options
                and self._is_asserted(match.start())
                and not re.search(phrases.NOT_A_SUBJECT, before[-24:])
            ):
                yield _OptionStatement(match.end(), match.start(), letter)

    def _is_capital(self, end: int) -> bool:
        """Whether the letter that ends here is written as a label: "B" or "(b)"."""
        return self.text[end - 1].isupper() or self.text[end : end + 1] == ")"

    def before(self, position: int) -> str:
        return self.text[max(0, position - _CONTEXT) : position]

    def _is_asserted(self, start: int) -> bool:
        """False for a statement that is supposed, denied, or someone else's."""
        clause = re.split(phrases.CLAUSE_END, self.before(start))[-1]
        return not re.search(phrases.NOT_ASSERTED, clause) and not is_reported(self.text, start)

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
        quote = after.lower().find(self.options[letter]) if self._quotes(after, letter) else -1
        if re.match(phrases.AND_ANOTHER, after[quote + len(self.options[letter]) :] if quote >= 0 else after):
            return _SEVERAL, end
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
        return bool(option) and _plain(after).lstrip(".:)] ").startswith(option)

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
        rest = re.sub(r"\A(?: \(\w\))?(?:,| or| and) ", "\n", said.partition(self.options[best])[2])
        if any(rest.rstrip(".").partition(" (")[0] == f"\n{option}" for option in self.options.values()):
            return _SEVERAL, position
        return best, position

    def _ends_line(self, position: int, letter: str) -> bool:
        rest = self.text[position : position + self.reach + 1].partition("\n")[0]
        return "?" not in rest[:3] and self.only_filler(position, position + len(rest), letter)

    def _closes_list(self, start: int, letter: str) -> bool:
        """Whether the line at `start` is an item in a list of the options."""
        if letter == "A":
            return bool(re.search(phrases.OPENS_LIST, self.before(start)))
        labels = re.findall(phrases.LIST_ITEM, self.text[:start])
        is_item = re.match(phrases.LIST_ITEM, self.text[start:])
        return bool(is_item and labels and labels[-1] < letter)
