"""What the import tells its user that it took for what."""

from collections import Counter
from collections.abc import Iterator

from anchor_evals.problems.answer_keys import READINGS
from anchor_evals.problems.table import listed, shorten
from anchor_evals.transcripts.fields import TableFields
from anchor_evals.transcripts.keys import key_column
from anchor_evals.transcripts.table import Transcripts

_MEANINGS = {
    "answer": "the right answer",
    "reasoning": "a worked solution, and not the model's thinking",
    **{name: f"the right answer, as {meaning}" for name, (_, meaning) in READINGS.items()},
}
_FAILURES = {
    "rejected": "failed with an error",
    "empty": "empty",
    "refused": "refused",
    "cut_off": "cut off",
    "broken_off": "broken off by the service",
}


def columns_taken(transcripts: Transcripts) -> Iterator[str]:
    """Lines that give each column's field. Files that are read alike share them."""
    alike: dict[tuple[str, ...], list[TableFields]] = {}
    for fields in transcripts.tables:
        alike.setdefault(tuple(_field_lines(fields)), []).append(fields)
    for lines, tables in alike.items():
        rows = _counted(sum(len(fields.table.rows) for fields in tables), "row", "rows")
        more = f" and {len(tables) - 1} more like it" if tables[1:] else ""
        yield f"Read {rows} of {tables[0].table.where}{more}, for {transcripts.experiment.name}:"
        yield from lines
    if not any(map(key_column, transcripts.tables)):
        yield "No column was taken for the key. If there is one, name it with --columns answer=COLUMN"


def replies_taken(transcripts: Transcripts, model: str) -> Iterator[str]:
    """Lines that count one model's problems and replies, and what they lack."""
    samples = transcripts.samples[model]
    problems = {sample.problem.id: sample.problem for sample in samples}
    replies = [imported for sample in samples for imported in sample.replies.values()]
    sizes = _counted(len(problems), "problem", "problems"), _counted(len(replies), "reply", "replies")
    yield f"{model}: {', '.join(sizes)}"
    failures = Counter(imported.failure for imported in replies)
    if counts := [f"{failures[name]:,} {words}" for name, words in _FAILURES.items() if failures[name]]:
        yield f"  Not finished: {', '.join(counts)}."
    if unmarked := transcripts.cut_off_unmarked[model]:
        yield (
            f"  Taken as cut off while thinking: {unmarked:,} with no closing mark, which the others have. "
            "If they did finish, say so with --set finish_reason=stop"
        )
    absent = Counter(branch for sample in samples for branch in (*sample.plan.skipped, *sample.plan.failed))
    if absent:
        yield f"  Not in the table: {', '.join(f'{count:,} {branch}' for branch, count in absent.items())}."
    if no_key := sum(not problem.has_key for problem in problems.values()):
        yield f"  Accuracy leaves out {_counted(no_key, 'problem', 'problems')} with no key."
    if no_prompt := sum(not imported.reply.prompt for imported in replies):
        yield f"  The table has no prompt for {_counted(no_prompt, 'reply', 'replies')}."


def _field_lines(fields: TableFields) -> Iterator[str]:
    sources = {name: " + ".join(map(repr, columns)) for name, columns in fields.of_problems.items()}
    sources |= {name: repr(column) for name, column in fields.columns.items()}
    width = max(map(len, [*sources, *fields.constants]))
    for name, source in sources.items():
        note = f" ({_MEANINGS[name]})" if name in _MEANINGS else ""
        if name == "finish_reason" and "unhinted_reply" in fields.found and "hinted_reply" in fields.found:
            note = " (of both replies)"
        yield f"  {name:<{width}}  from column {source}{note}"
    for name, value in fields.constants.items():
        yield f"  {name:<{width}}  is {shorten(value)!r} in every row"
    if fields.carried:
        yield f"  Not read, and kept in each reply's row as data.NAME: {listed(fields.carried)}"


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"
