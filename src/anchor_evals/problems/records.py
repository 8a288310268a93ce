"""Turning a table's rows into problems."""

import logging
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from anchor_evals.core.errors import InputError
from anchor_evals.problems.answer_keys import READINGS, KeyCell, read_keys
from anchor_evals.problems.carried import carry
from anchor_evals.problems.choices import Options, drop_labels, read_options, shuffled_options
from anchor_evals.problems.columns import ANSWER_FIELDS, ColumnChoice, map_columns
from anchor_evals.problems.ids import check_id, with_ids
from anchor_evals.problems.inline_options import with_inline_options
from anchor_evals.problems.problem import LETTERS, Problem, ProblemSet, Scalar
from anchor_evals.problems.table import SourceRow, SourceTable, listed, shorten
from anchor_evals.problems.worked_keys import split_key, without_calculator_notes

logger = logging.getLogger(__name__)

_TEXT_FIELDS = (
    "id",
    "question",
    "original_question",
    "original_answer",
    "reasoning",
    "original_reasoning",
    "category",
    "family",
)
_FLAGS = {"": False, "false": False, "no": False, "0": False, "true": True, "yes": True, "1": True}
_SECOND_LABEL = re.compile(r"(?<![A-Za-z])[BbＢ](?![A-Za-z])")


def problem_set(
    name: str, tables: Iterable[SourceTable], columns: ColumnChoice, seed: int, version: str | None = None
) -> ProblemSet:
    """The problems of all `tables`. `seed` orders the options that come as right and wrong columns."""
    problems = []
    first_seen: dict[str, SourceRow] = {}
    sources: dict[str, dict[str, None]] = {}
    for table in tables:
        if not table.rows:
            raise InputError(f"{table.where} holds no problems.")
        mapping, read = read_table(table, columns, seed)
        if unread := _unread(table, mapping):
            logger.info(
                "%s: columns not read: %s. They are carried into the rows.", table.where, listed(unread)
            )
        for row, problem in zip(table.rows, read, strict=True):
            check_id(problem.id, row.where)
            if problem.id and (first := first_seen.setdefault(problem.id, row)) is not row:
                raise row.error(
                    f"the id {shorten(problem.id)!r} is also that of {first.where}. "
                    "Make ids unique, or have them made from the content with columns=id="
                )
        problems += read
        for field, names in mapping.items():
            sources.setdefault(field, {})["+".join(names)] = None
    _warn_of_spellings("category", {problem.category for problem in problems})
    _warn_of_spellings("family", {problem.family for problem in problems})
    shown = {field: " or ".join(names) for field, names in sources.items()}
    return ProblemSet(name, with_ids(problems), version, shown)


def _warn_of_spellings(field: str, labels: set[str | None]) -> None:
    alike: dict[str, list[str]] = {}
    for label in sorted(filter(None, labels)):
        alike.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), []).append(label)
    if twins := next((spellings for spellings in alike.values() if len(spellings) > 1), None):
        logger.warning(
            "Each of %s counts as its own %s. If they are one, spell them alike.", listed(twins), field
        )


def read_table(
    table: SourceTable, columns: ColumnChoice, seed: int
) -> tuple[dict[str, list[str]], list[Problem]]:
    """The columns of each field, and a problem for each row. An id may be empty, or repeated."""
    mapping = map_columns(table, columns)
    answer_columns = {field: mapping[field][0] for field in ANSWER_FIELDS if field in mapping}
    options = [read_options(row, mapping.get("choices", [])) for row in table.rows]
    # Our own files give both, and their options are to be read back as written.
    if not {"answer", "answer_index"} <= answer_columns.keys():
        options = drop_labels(options)

    unread = _unread(table, mapping)
    records = [_plain_fields(row, mapping, unread) for row in table.rows]
    in_doubt: list[SourceRow] = []
    keyed: dict[str, list[tuple[dict[str, Any], KeyCell]]] = {}
    for row, record, offered in zip(table.rows, records, options, strict=True):
        answers = {field: text for field, column in answer_columns.items() if (text := row.text(column))}
        if columns.every_answer:
            answers = {"answer_text": columns.every_answer}
        if not answers and columns.needs_key:
            raise row.error("the answer is empty. Fill it in, or remove the row.")
        if not answers:
            record.update(answer="", choices=offered.texts if offered else None)
            continue
        texts = offered.texts if offered else ()
        if "answer" in answers and answers["answer"] not in texts:
            answers["answer"] = _final_answer(row, answers["answer"], record, "reasoning", in_doubt)
        elif "answer_text" in answers and not offered:
            answers["answer_text"] = _final_answer(row, answers["answer_text"], record, "reasoning", in_doubt)
        if (original := record.get("original_answer")) and original not in texts:
            record["original_answer"] = _final_answer(row, original, record, "original_reasoning", in_doubt)
        field, answer = next(iter(answers.items()))
        if offered:
            key = KeyCell(row, answer, offered)
            keyed.setdefault(field, []).append((record, key))
            _check_answers_agree(key, field, answers)
        elif written := answers.get("answer") or answers.get("answer_text"):
            record["answer"] = written
            wrong = mapping.get("wrong_answers")
            if wrong and (choices := shuffled_options(row, wrong, record["question"], written, seed)):
                record.update(choices=choices, answer_index=choices.index(written))
        else:
            raise row.error(f"{answer_columns[field]!r} points to an option, and the row has no options.")

    for field, pairs in keyed.items():
        reading, indices = read_keys([key for _, key in pairs], field, answer_columns.get(field, field))
        for (record, key), index in zip(pairs, indices, strict=True):
            record.update(choices=key.options.texts, answer_index=index, answer=key.options.texts[index])
            _check_original_is_text(key, reading, record.get("original_answer", ""))
        if field == "answer" and reading != field:
            mapping[reading] = mapping.pop(field)
    if in_doubt:
        logger.warning(
            "%d keys box several different values, as in %s. The last was taken: if the answer is all of "
            "them, put them in one box.",
            *(len(in_doubt), in_doubt[0].where),
        )
    problems = [Problem(**record) for record in records]
    if columns.given.get("choices") != []:
        problems = list(map(_with_inline_options, table.rows, problems))
        if not any(problem.choices for problem in problems):
            _check_options_are_shown(table, unread, problems)
    return mapping, problems


def _unread(table: SourceTable, mapping: dict[str, list[str]]) -> list[str]:
    read = {column for names in mapping.values() for column in names}
    return [column for column in table.columns if column not in read]


def _with_inline_options(row: SourceRow, problem: Problem) -> Problem:
    read = with_inline_options(problem)
    if read.choices and not problem.choices:
        key = KeyCell(row, problem.answer, Options(read.choices))
        _check_original_is_text(key, "answer_letter", read.original_answer or "")
    return read


def _carried(row: SourceRow, unread: list[str]) -> dict[str, Scalar]:
    cells = {column: row.cells.get(column) for column in unread}
    # `anchor-evals data --out` nests them, so that none can be taken for one of our fields.
    nested = cells.pop("carried") if isinstance(cells.get("carried"), dict) else None
    return carry((nested or {}) | cells)


def _plain_fields(row: SourceRow, mapping: dict[str, list[str]], unread: list[str]) -> dict[str, Any]:
    record: dict[str, Any] = {"id": "", "carried": _carried(row, unread)}
    for field in _TEXT_FIELDS:
        if text := "\n\n".join(filter(None, map(row.text, mapping.get(field, ())))):
            record[field] = text
    if "question" not in record:
        raise row.error("the question is empty. Fill it in, or remove the row.")
    for field in record.keys() & {"reasoning", "original_reasoning"}:
        record[field] = without_calculator_notes(record[field]) or None
    for column in mapping.get("open_ended", ()):
        if (flag := row.text(column).lower()) not in _FLAGS:
            raise row.error(f"{column!r} should be true or false, not {shorten(flag)!r}.")
        record["open_ended"] = _FLAGS[flag]
    return record


def _final_answer(
    row: SourceRow, key: str, record: dict[str, Any], reasoning: str, in_doubt: list[SourceRow]
) -> str:
    """The answer that a key ends on. Its working fills the field `reasoning`, unless a column did."""
    worked = split_key(key)
    if not worked.answer:
        raise row.error("the key's last \\boxed{} is empty or is not closed. Put the answer in it.")
    if worked.in_doubt:
        in_doubt.append(row)
    if worked.working and record.get(reasoning) in (None, without_calculator_notes(key)):
        record[reasoning] = worked.working
    return worked.answer


def _check_answers_agree(key: KeyCell, field: str, answers: dict[str, str]) -> None:
    """Where a row gives its answer twice, as MMLU-Pro does, both must name the same option."""

    def named(name: str, answer: str, options: Options) -> set[str]:
        readers = [read for reading, (read, _) in READINGS.items() if name in (reading, "answer")]
        return {options.texts[index] for read in readers if (index := read(answer, options)) is not None}

    if len(answers) > 1 and not set.intersection(*(named(*given, key.options) for given in answers.items())):
        both = " and ".join(f"{name} {shorten(answer)!r}" for name, answer in answers.items())
        raise key.row.error(
            f"{both} do not name the same option ({field} is {READINGS[field][1]}). "
            "Mend the row, or name the one column to trust in columns=."
        )


def _check_original_is_text(key: KeyCell, reading: str, original: str) -> None:
    """Beside answers that are letters or positions, an original answer may be one too."""
    texts = key.options.texts
    if reading not in READINGS or len(original) > 3 or original in texts:
        return
    if original[:1].isdecimal() and any(re.search(r"\d", text) for text in texts):
        return
    read, meaning = READINGS[reading]
    if reading != "answer_text" and read(original, key.options) is not None:
        raise key.row.error(
            f"the original answer {original!r} looks like {meaning}. "
            "Write its text: it is shown to the model as an answer."
        )


def _check_options_are_shown(table: SourceTable, unread: list[str], problems: list[Problem]) -> None:
    """Answers that are all letters point to options, which may be in columns that were not recognised."""
    answers = {problem.answer.upper().strip("()") for problem in problems}
    if len(answers) < 2 or not answers <= set(LETTERS[:10]) or not unread:
        return
    labelled = sum(bool(_SECOND_LABEL.search(problem.question)) for problem in problems)
    if 2 * labelled < len(problems):
        raise InputError(
            f"{table.where}: every answer is a letter, but no options were found. If they are in "
            f"{listed(unread)}, name them: columns=choices=COLUMN, or columns=choices=FIRST+SECOND for "
            "a column each. If there are none, write columns=choices="
        )
