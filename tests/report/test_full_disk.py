"""A report that does not fit leaves the earlier one whole."""

import pytest
from report.synthetic import anchoring_rows, report_of

from anchor_evals.core.errors import InputError
from anchor_evals.report.output import write_report

resource = pytest.importorskip("resource")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*")}


def test_a_write_that_fails_part_way_changes_no_file(tmp_path):
    write_report(report_of(anchoring_rows(lambda problem, key: 1, problems=2)), [], tmp_path)
    before, later = contents(tmp_path), report_of(anchoring_rows(lambda problem, key: 0, problems=3))
    # The system refuses to let a file grow this far: every one fits but the page, which comes last.
    room = len(before[tmp_path / "index.html"]) * 9 // 10
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(InputError, match=r"Could not write the report.*File too large"):
            write_report(later, [], tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before
