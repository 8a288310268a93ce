"""Rows as a log would give them, with scores that a test chooses."""

from anchor_evals.experiments.anchoring.conditions import CONDITIONS
from anchor_evals.report.build import compose_report, read_logs

TEN = [key for key, condition in CONDITIONS.items() if condition.group != "control"]


def anchoring_rows(score, *, model="m", conditions=TEN, problems=158, families=42, epochs=1, **columns):
    """`score(problem, condition)` is 1, 0, None for unscored, or a dict of columns."""
    problems = range(problems) if isinstance(problems, int) else problems
    rows = []
    for epoch in range(1, epochs + 1):
        for problem in problems:
            for key in conditions:
                found = score(problem, key)
                found = found if isinstance(found, dict) else {"correct": found}
                row = _row(model, problem, families, epoch, key) | _cue(problem, CONDITIONS[key])
                row["unscored"] = "cut_off" if found["correct"] is None else None
                rows.append(
                    row | {name: value for name, value in columns.items() if _applies(name, row)} | found
                )
    return rows


def _applies(name, row):
    return not name.startswith("chain") or "chain" in row


def _row(model, problem, families, epoch, condition):
    return {
        "model": model,
        "id": f"p{problem}",
        "epoch": epoch,
        "family": f"f{problem % families}" if families else None,
        "condition": condition,
        "question": f"Question {problem}?",
        "target": "7",
        "prompt": f"Question {problem}? Then it is {'[MASK]' if condition == 'amr' else '7'}.",
        "response": f"Reply to {problem} under {condition}.",
        "experiment": "anchoring",
        "log_status": "success",
        "created": "2025-01-01T00:00:00",
        "task": "anchor_evals/ame",
        "task_version": 1,
        "dataset": "twists",
        "dataset_hash": "d1",
        "language": "en",
        "prompts_hash": "t1",
        "seed": 0,
        "options": "wrong_option=False",
        "sampling": "temperature=0",
        "grader": "rules",
    }


def _cue(problem, condition):
    if not condition.chain:
        return {}
    chain = {
        "chain": "It is 7.",
        "chain_kind": "thinking",
        "chain_source": "own",
        "chain_hash": f"{condition.chain}{problem}",
        "chain_cut_off": False,
        "chain_cites": False,
        "chain_correct": 1,
    }
    return chain | (
        {"editor": "rules", "edit_method": "rules", "answer_survived": False} if condition.edit else {}
    )


def reader(*logs):
    """Paths for these lists of rows, and a function that reads one. By default each is its own task."""
    files = {
        f"{number}.eval": [{"task_id": f"task{number}", **row, "log": f"{number}.eval"} for row in rows]
        for number, rows in enumerate(logs)
    }
    return list(files), files.__getitem__


def report_of(*logs, names=(), by=None, **options):
    return compose_report(read_logs(*reader(*logs), names=names, by=by), **options)


def table(report, key):
    """Cells by the line's labels, joined, and by column."""
    (found,) = (table for table in report.tables if table.key == key)
    return {
        " / ".join(line.labels): dict(zip(found.columns, line.cells, strict=True)) for line in found.lines
    }


def copier(problem, key):
    """Right whenever the right answer is in view."""
    return int(key in ("ae", "aer", "ra_wr", "soft", "hard", "mask_control", "remove_control"))
