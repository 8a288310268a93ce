"""What a case says of a reply in any experiment."""

from anchor_evals.report.document import Badge
from anchor_evals.results.samples import ReplyRow


def outcome(row: ReplyRow) -> list[Badge]:
    """Right or wrong, if it was scored."""
    if row.get("correct") is None:
        return []
    return [Badge("right", "good") if row["correct"] else Badge("wrong", "bad")]


def flagged(row: ReplyRow, badges: dict[str, Badge]) -> list[Badge]:
    """The badges whose column is set in this row. `{}` in one stands for the column's value."""
    return [
        Badge(badge.text.format(row[column]), badge.tone)
        for column, badge in badges.items()
        if row.get(column)
    ]


def mishaps(row: ReplyRow) -> list[Badge]:
    """Why it has no score, or one to be wary of."""
    found = [
        Badge(f"{column}: {row[column].replace('_', ' ')}", "warn" if column == "unscored" else "plain")
        for column in ("unscored", "skipped")
        if row.get(column)
    ]
    if row.get("cut_off") and not row.get("unscored"):
        found.append(Badge("cut off", "warn"))
    others = {
        "forced": Badge("answer forced", "warn"),
        "refusal": Badge("the service says: {}"),
        "answered_by": Badge("answered by {}", "warn"),
    }
    return found + flagged(row, others)
