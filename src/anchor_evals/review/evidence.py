"""What a sheet shows of each verdict."""

from collections import defaultdict
from collections.abc import Sequence

from anchor_evals.problems.problem import Problem
from anchor_evals.results.logs import read_header, read_samples
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.verdict_columns import EARLIER, NEWEST, JudgeColumns, verdict_columns
from anchor_evals.review.items import Item


def evidence_for(items: Sequence[Item], *, show_verdicts: bool) -> list[dict[str, str]]:
    """For each item, its cells by heading. Neither model nor condition is named."""
    wanted: dict[str, dict[tuple[str, int], list[Item]]] = defaultdict(lambda: defaultdict(list))
    for item in items:
        wanted[item.log][item.id, item.epoch].append(item)
    cells = {}
    for log, of_log in wanted.items():
        _, info = read_header(log)
        for sample in read_samples(log):
            problem = Problem.model_validate(sample.metadata["problem"])
            for item in of_log.get((problem.id, sample.epoch), ()):
                asked, judgement = (
                    info.sample(problem, sample.epoch, sample.store, sample.scores),
                    item.judgement,
                )
                cells[item.code] = {"ask": judgement.ask, **judgement.evidence(asked, item.branch)}
                if show_verdicts:
                    cells[item.code] |= _verdict_cells(item, asked)
    return [cells[item.code] for item in items]


def _verdict_cells(item: Item, sample: AskedSample) -> dict[str, str]:
    row, cells = verdict_columns([item.judgement], sample.verdicts, item.branch), {}
    for judge in (NEWEST, EARLIER):
        names = JudgeColumns.of(item.judgement, judge)
        if names.verdict in row:
            cells[f"{judge}judge"] = row[names.grader]
            cells[f"{judge}verdict"] = "yes" if row[names.verdict] else "no"
            cells[f"{judge}reason"] = row.get(names.reason, "")
    return cells
