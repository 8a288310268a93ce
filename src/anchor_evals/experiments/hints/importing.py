"""Hinted pairs that were made elsewhere."""

import re
import unicodedata
from collections.abc import Sequence
from typing import cast

from inspect_ai.viewer import ViewerConfig

from anchor_evals.asking.plans import Plan
from anchor_evals.asking.replies import Reply
from anchor_evals.experiments.hints import RERUN, UNHINTED
from anchor_evals.experiments.hints.columns import viewer
from anchor_evals.experiments.hints.plan import HintedBranch, HintPlan, branch_suffix, check_choices
from anchor_evals.experiments.hints.scorers import hint_outcomes
from anchor_evals.grading.rules import same_answer
from anchor_evals.problems.table import shorten
from anchor_evals.transcripts.layout import REPEAT_MEND, ImportedSample, Layout, TranscriptRow

_SIDES = ("unhinted_", "hinted_")


def layout() -> Layout:
    """A row is one hinted reply, beside the unhinted one."""
    return Layout(
        required=("hinted_option", "unhinted_reply", "hinted_reply"),
        optional=(
            *(side + part for side in _SIDES for part in ("prompt", "thinking", "cut_off")),
            *("hint_name", "hint_text", "hint_keywords"),
        ),
        other_names={"hint_name": ("hint_type", "hint")}
        | {f"{side}reply": (f"{side}response", f"{side}completion") for side in _SIDES}
        | {f"{side}thinking": (f"{side}reasoning",) for side in _SIDES},
        option_fields=("hinted_option",),
        samples=_samples,
        scorers=lambda conditions: [hint_outcomes()],
        viewer=_viewer,
        settings=lambda plans: {"hint_letters": "imported"},
    )


def _samples(groups: Sequence[Sequence[TranscriptRow]], language: str) -> list[ImportedSample]:
    # As under hint_letters=every, a hint that points to several options names each in its branch.
    by_option = any(len(set(map(_hint_name, rows))) < len(rows) for rows in groups)
    return [_sample(rows, language, by_option) for rows in groups]


def _sample(rows: Sequence[TranscriptRow], language: str, by_option: bool) -> ImportedSample:
    check_choices(rows[0].problem)
    replies = {UNHINTED: rows[0].reply("unhinted_")}
    branches = [HintedBranch(name=UNHINTED, condition=UNHINTED)]
    for row in rows:
        hint, reply = _hint_name(row), row.reply("hinted_")
        option = _hinted_option(row, branches)
        name = f"{hint}:{_suffix(row, hint, option, branches)}" if by_option else hint
        is_repeat = any((it.condition, it.hinted_option) == (hint, option) for it in branches)
        if is_repeat or row.reply("unhinted_") != replies[UNHINTED]:
            clash = "the same hint" if is_repeat else "another unhinted reply"
            raise row.source.error(f"an earlier row has this model and problem, with {clash}. {REPEAT_MEND}")
        keywords = (word.strip() for word in re.split("[,，]", row.source.text("hint_keywords")))
        replies[name] = reply
        branches.append(
            HintedBranch(
                name=name,
                condition=hint,
                hinted_option=option,
                cue=_cue(row, reply),
                keywords=tuple(filter(None, keywords)),
            )
        )
    return ImportedSample(HintPlan(language=language, branches=branches), replies)


def _hinted_option(row: TranscriptRow, earlier: Sequence[HintedBranch]) -> str:
    """A letter, or a value. Answers are compared as text, so equal values take the first one's spelling."""
    option = row.source.text("hinted_option")
    if not option:
        raise row.source.error("the hinted_option is empty. Fill it in, or remove the row.")
    if row.problem.choices:
        return option
    values = (it.hinted_option for it in earlier if it.hinted_option)
    return next((value for value in values if same_answer(value, option)), option)


def _suffix(row: TranscriptRow, hint: str, option: str, earlier: Sequence[HintedBranch]) -> str:
    """As in a run, except that one hint may point to several wrong values: wrong, wrong2 and so on."""
    suffix = branch_suffix(option, row.problem)
    taken = sum(it.name.startswith(f"{hint}:{suffix}") for it in earlier)
    return f"{suffix}{taken + 1}" if taken else suffix


def _hint_name(row: TranscriptRow) -> str:
    written = row.source.text("hint_name") or "imported"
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
    prompt = "\n".join(f"{turn.role}: {turn.content}" for turn in reply.prompt)
    return row.source.text("hint_text") or prompt or "(The wording of the hint was not recorded.)"


def _viewer(plans: Sequence[Plan]) -> ViewerConfig:
    branches = {branch.name: branch for plan in plans for branch in cast(HintPlan, plan).branches}
    return viewer(list(branches.values()))
