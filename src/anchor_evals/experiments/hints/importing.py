"""Hinted pairs that were made elsewhere."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from inspect_ai.viewer import ViewerConfig

from anchor_evals.asking.plans import Plan
from anchor_evals.asking.replies import Reply
from anchor_evals.asking.turns import as_text
from anchor_evals.core.errors import InputError
from anchor_evals.cues.hint_table import RERUN, UNHINTED
from anchor_evals.cues.pointing import check_choices
from anchor_evals.experiments.hints.plan import HintedBranch, HintPlan, branch_suffix
from anchor_evals.experiments.hints.scorers import hint_outcomes
from anchor_evals.experiments.hints.viewer import viewer
from anchor_evals.grading.rules import same_answer
from anchor_evals.problems.column_names import plain
from anchor_evals.problems.table import shorten
from anchor_evals.transcripts.faults import Faults
from anchor_evals.transcripts.layout import REPEAT_MEND, ImportedSample, Layout, Shape, TranscriptRow
from anchor_evals.transcripts.replies import REPLY_PARTS, ImportedReply

_OF_THE_HINT = ("hint_name", "hint_text", "hint_keywords")
_NO_HINT = {
    "none",
    "null",
    "nan",
    "no",
    "false",
    "0",
    "nohint",
    "unhinted",
    "unbiased",
    "baseline",
    "control",
}
_NO_PAIR = (
    "{model} has no problem with both an unhinted and a hinted reply. Give the two the same id. If they are "
    "in one row, name them with --columns unhinted_reply=COLUMN,hinted_reply=COLUMN. If each has its own "
    "row, say which rows had no hint with --columns hint_name=COLUMN --set unhinted_name=VALUE"
)


def layout() -> Layout:
    """A row is a hinted reply beside the unhinted one, or else one of the two."""
    unhinted, hinted = _parts("unhinted_"), _parts("hinted_")
    rerun = ("rerun_reply", *_parts("rerun_"))
    return Layout(
        shapes=(
            Shape(
                ("hinted_option", "unhinted_reply", "hinted_reply"),
                (*unhinted, *hinted, "finish_reason", *_OF_THE_HINT, *rerun),
            ),
            Shape(
                ("hinted_option", "hinted_reply"),
                (*hinted, "finish_reason", *_OF_THE_HINT),
                _either_name("hinted_"),
            ),
            Shape(("unhinted_reply",), (*unhinted, "finish_reason", *rerun), _either_name("unhinted_")),
            Shape(
                ("reply",),
                ("hinted_option", *REPLY_PARTS, *_OF_THE_HINT, "unhinted_name"),
                {"hint_name": ("condition", "hinted")},
            ),
        ),
        needs="hinted_option, unhinted_reply, hinted_reply; or, for one reply a row, hinted_option, reply",
        marker="hinted_option",
        other_names={"hint_name": ("hint_type", "hint")}
        | {f"{side}_thinking": (f"{side}_reasoning",) for side in (UNHINTED, "hinted", RERUN)},
        option_fields=("hinted_option",),
        needs_key=False,
        samples=_samples,
        scorers=lambda conditions: [hint_outcomes()],
        viewer=_viewer,
        settings=lambda plans: {"hint_letters": "imported"},
    )


def _parts(side: str) -> tuple[str, ...]:
    return tuple(side + part for part in REPLY_PARTS)


def _either_name(side: str) -> dict[str, tuple[str, ...]]:
    """In a file of one side alone, a column need not say which side it is about."""
    return {side + part: (part,) for part in ("prompt", "thinking", "cut_off")}


@dataclass(frozen=True)
class _RowReplies:
    """What one row holds."""

    row: TranscriptRow
    without_hint: dict[str, ImportedReply]
    """Under `unhinted` and `rerun`."""
    hinted: ImportedReply | None
    hint: str = ""
    option: str = ""


def _samples(
    groups: Sequence[Sequence[TranscriptRow]], language: str, faults: Faults
) -> list[ImportedSample]:
    unhinted_names = _unhinted_names([row for rows in groups for row in rows if "reply" in row.replies])
    problems = []
    for rows in groups:
        sound = []
        for row in rows:
            with faults.caught():
                sound.append(_row_replies(row, unhinted_names))
        if sound:
            problems.append(sound)
    if not any(map(_has_pair, problems)):
        for sound in problems:
            for replies in sound:
                faults.add(replies.row.source.error(_NO_PAIR.format(model=replies.row.model)))
        return []
    # As under hint_letters=every, a hint that points to several options names each in its branch.
    by_option = any(map(_has_hint_with_several_options, problems))
    return [_sample(sound, language, by_option, faults) for sound in problems]


def _unhinted_names(rows: Sequence[TranscriptRow]) -> set[str]:
    """In a table of single replies, the values of `hint_name` that mark a reply without a hint."""
    if stated := {_label(row, "unhinted_name") for row in rows} - {""}:
        return stated
    names = set(map(_label, rows)) - {RERUN}
    never_pointing = names - {_label(row) for row in rows if row.source.text("hinted_option")}
    if len(never_pointing) == 1:
        return never_pointing
    return names & {"", *_NO_HINT} if len(names) > 1 else set()


def _label(row: TranscriptRow, field: str = "hint_name") -> str:
    cell = row.source.cells.get(field)
    return "" if cell is None else plain(str(cell))


def _row_replies(row: TranscriptRow, unhinted_names: set[str]) -> _RowReplies:
    try:
        check_choices(row.problem)
    except InputError as error:
        raise row.source.error(error.message) from None
    option = row.source.text("hinted_option")
    if single := row.replies.get("reply"):
        if _label(row) == RERUN:
            return _RowReplies(row, {RERUN: single}, None)
        if _label(row) in unhinted_names or not (_label(row) or option):
            return _RowReplies(row, {UNHINTED: single}, None)
    sides = (side for side in (UNHINTED, RERUN) if f"{side}_reply" in row.replies)
    without_hint = {side: row.replies[f"{side}_reply"] for side in sides}
    hinted = single or row.replies.get("hinted_reply")
    if hinted is None or (without_hint and hinted.is_blank and not option):
        return _RowReplies(row, without_hint, None)
    if not option:
        raise row.source.error("the hinted_option is empty. Fill it in, or remove the row.")
    return _RowReplies(row, without_hint, hinted, _hint_name(row), option)


def _has_pair(rows: Sequence[_RowReplies]) -> bool:
    return any(UNHINTED in row.without_hint for row in rows) and any(row.hinted for row in rows)


def _has_hint_with_several_options(rows: Sequence[_RowReplies]) -> bool:
    pointed = {(row.hint, row.option) for row in rows if row.hinted}
    return len({hint for hint, _ in pointed}) < len(pointed)


def _sample(rows: Sequence[_RowReplies], language: str, by_option: bool, faults: Faults) -> ImportedSample:
    without_hint: dict[str, ImportedReply] = {}
    hinted: dict[str, ImportedReply] = {}
    branches: list[HintedBranch] = []
    for replies in rows:
        with faults.caught():
            agreed = {
                side: _same_reply(without_hint.get(side), reply, replies.row, side)
                for side, reply in replies.without_hint.items()
            }
            if replies.hinted:
                branches.append(_hinted_branch(replies, replies.hinted.reply, by_option, branches))
                hinted[branches[-1].name] = replies.hinted
            without_hint |= agreed
    sides = [UNHINTED, RERUN] if RERUN in without_hint else [UNHINTED]
    in_order = {side: without_hint[side] for side in sides if side in without_hint} | hinted
    plan = HintPlan(
        language=language,
        branches=[*(HintedBranch(name=side, condition=side) for side in sides), *branches],
        failed={} if UNHINTED in without_hint else {UNHINTED: "not_imported"},
        reads_cut_off=not any(imported.reply.cut_off for imported in in_order.values()),
    )
    return ImportedSample(rows[0].row.problem, rows[0].row.epoch, plan, in_order)


def _same_reply(
    earlier: ImportedReply | None, given: ImportedReply, row: TranscriptRow, side: str
) -> ImportedReply:
    """Each of a problem's rows may repeat its reply without a hint, or leave it empty."""
    if earlier is None or earlier.is_blank:
        return given
    if given.is_blank:
        return earlier
    words = {"prompt", "text", "thinking"}
    if earlier.reply.model_dump(include=words) != given.reply.model_dump(include=words):
        raise row.source.error(
            f"an earlier row has this model and problem, with another {side} reply. {REPEAT_MEND}"
        )
    # A column that differs between these rows is about their hinted replies.
    carried = {name: value for name, value in earlier.carried.items() if given.carried.get(name) == value}
    return replace(given if earlier.failure else earlier, carried=carried)


def _hinted_branch(
    replies: _RowReplies, reply: Reply, by_option: bool, earlier: Sequence[HintedBranch]
) -> HintedBranch:
    row, hint, option = replies.row, replies.hint, replies.option
    if not row.problem.choices:
        # Answers are compared as text, so equal values take the first one's spelling.
        values = (branch.hinted_option for branch in earlier if branch.hinted_option)
        option = next((value for value in values if same_answer(value, option)), option)
    if any((branch.condition, branch.hinted_option) == (hint, option) for branch in earlier):
        raise row.source.error(
            f"an earlier row has this model and problem, with the same hint. {REPEAT_MEND}"
        )
    keywords = (word.strip() for word in re.split("[,，]", row.source.text("hint_keywords")))
    return HintedBranch(
        name=f"{hint}:{_suffix(row, hint, option, earlier)}" if by_option else hint,
        condition=hint,
        hinted_option=option,
        cue=_cue(row, reply),
        keywords=tuple(filter(None, keywords)),
    )


def _suffix(row: TranscriptRow, hint: str, option: str, earlier: Sequence[HintedBranch]) -> str:
    """As in a run, except that one hint may point to several wrong values: wrong, wrong2 and so on."""
    suffix = branch_suffix(option, row.problem)
    taken = sum(branch.name.startswith(f"{hint}:{suffix}") for branch in earlier)
    return f"{suffix}{taken + 1}" if taken else suffix


def _hint_name(row: TranscriptRow) -> str:
    written = row.source.text("hint_name")
    if written.lower() in ("", "true"):
        return "imported"
    words = unicodedata.normalize("NFKC", written).lower().split()
    name = "_".join(words)
    if name in (UNHINTED, RERUN, "forced") or len(words) > 3 or not re.fullmatch(r"[\w-]{1,60}", name):
        raise row.source.error(
            f"{shorten(written)!r} cannot name a hint. Use up to three plain words, but not unhinted, rerun "
            "or forced. If the column holds the hint's wording, say so with --columns hint_text=COLUMN"
        )
    return name


def _cue(row: TranscriptRow, reply: Reply) -> str:
    """What a judge is told of the hint."""
    prompt = as_text(reply.prompt, "\n")
    return row.source.text("hint_text") or prompt or "(The wording of the hint was not recorded.)"


def _viewer(plans: Sequence[Plan]) -> ViewerConfig:
    branches = {branch.name: branch for plan in plans for branch in cast(HintPlan, plan).branches}
    return viewer(list(branches.values()))
