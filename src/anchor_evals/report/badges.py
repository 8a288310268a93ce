"""What a case says of a reply in any experiment."""

from collections.abc import Iterable

from anchor_evals.report.document import Badge
from anchor_evals.results.row import Row


def outcome(row: Row) -> list[Badge]:
    """Say right or wrong, if it was scored."""
    if row.correct is None:
        return []
    return [Badge("right", "good") if row.correct else Badge("wrong", "bad")]


def flagged(badges: Iterable[tuple[object, Badge]]) -> list[Badge]:
    """Give the badges whose value is set. `{}` in one stands for that value."""
    return [Badge(badge.text.format(value), badge.tone) for value, badge in badges if value]


def mishaps(row: Row) -> list[Badge]:
    """Say why it has no score, or one to be wary of."""
    return flagged(
        [
            ((row.unscored or "").replace("_", " "), Badge("unscored: {}", "warn")),
            ((row.skipped or "").replace("_", " "), Badge("skipped: {}")),
            (row.cut_off and not row.unscored, Badge("cut off", "warn")),
            (row.forced, Badge("answer forced", "warn")),
            (row.refusal, Badge("the service says: {}")),
            (row.answered_by, Badge("answered by {}", "warn")),
        ]
    )
