"""The exported rows and report.json of every experiment stay as they are pinned in `golden/`.

To change them on purpose, run this file with UPDATE_GOLDEN=1, and read the difference before you commit it.
"""

import hashlib
import json
import os
from dataclasses import fields
from pathlib import Path

import pytest

from anchor_evals import build_report
from anchor_evals.results.rows import result_rows

LOGS = Path(__file__).parent / "fixtures/7a74026/every-experiment"
GOLDEN = Path(__file__).parent / "golden"
EXPERIMENTS = ["anchoring", "hints", "interventions", "quoted_interventions", "steering"]


def logs_of(experiment):
    return sorted(LOGS.glob(f"{experiment}*.eval"))


def lines_of(value, path=""):
    """One line for each estimate or other leaf, so that a change shows as a few lines."""
    if isinstance(value, list) and any(isinstance(part, dict | list) for part in value):
        value = dict(enumerate(value))
    if isinstance(value, dict) and any(isinstance(part, dict | list) for part in value.values()):
        return [line for key, part in value.items() for line in lines_of(part, f"{path}.{key}")]
    return [f"{path} {json.dumps(value, ensure_ascii=False)}"]


def assert_pinned(name, data):
    text = json.dumps(data, default=lambda it: {f.name: getattr(it, f.name) for f in fields(it) if f.repr})
    # The last digits of a float differ from one processor to the next.
    plain = json.loads(
        text.replace(f"{LOGS}/", ""), parse_float=lambda digits: round(float(digits) + 1e-9, 5)
    )
    lines = sorted(lines_of(plain))
    if os.environ.get("UPDATE_GOLDEN"):
        (GOLDEN / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    assert lines == (GOLDEN / name).read_text(encoding="utf-8").splitlines()


def brief(cells):
    """A column of long texts is pinned by its hash."""
    text = json.dumps(cells).replace(f"{LOGS}/", "")
    return cells if len(text) < 12 * len(cells) else hashlib.sha256(text.encode()).hexdigest()


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_rows(experiment):
    rows = list(result_rows(logs_of(experiment)))
    columns = {name for row in rows for name in row}
    assert_pinned(
        f"{experiment}.rows.txt", {name: brief([row.get(name) for row in rows]) for name in columns}
    )


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_report(experiment):
    logs = logs_of(experiment)
    report = build_report(logs, baseline="base" if len(logs) > 1 else None)
    assert_pinned(f"{experiment}.report.txt", report.data)
