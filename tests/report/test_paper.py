"""Table 1 of the memory-anchor paper, rebuilt from how many of its 158 problems each model got right."""

import pytest
from report.synthetic import anchoring_rows, report_of, table

from anchor_evals.experiments.anchoring.contrasts import LADDER
from anchor_evals.experiments.anchoring.findings import published

RIGHT = [
    (147, 133, 87, 74, 37),
    (136, None, None, None, 41),
    (146, None, None, None, 41),
    (125, None, None, None, 45),
    (135, 129, 92, 64, 40),
    (137, 111, 94, 80, 53),
    (140, 113, 96, 83, 51),
    (114, None, None, None, 43),
    (111, None, None, None, 49),
    (148, 122, 88, 66, 45),
]


def rows_of(model, counts):
    right = {key: count for key, count in zip(LADDER, counts, strict=True) if count}
    return anchoring_rows(lambda problem, key: int(problem < right[key]), model=model, conditions=right)


@pytest.fixture(scope="module")
def report():
    return report_of(*map(rows_of, published.ANCHOR, RIGHT), with_published=True)


def shown(line):
    return [cell and cell.text for cell in line.values()]


def test_means_are_the_papers_but_each_line_keeps_to_one_set_of_models(report):
    ladder = table(report, "ladder")
    assert shown(ladder["Mean (1) of 5 models"]) == ["89.49", "76.96", "57.85", "46.46", "28.61"]
    assert shown(ladder["Mean (2) of 10 models"]) == ["84.75", None, None, None, "28.16"]
    # The paper averages rounded percentages, which gives its 28.17.
    assert published.anchor_mean(["af"]) == (10, {"af": pytest.approx(28.165)})
    five, ten = report.data["means"]["ladder"]
    assert [round(100 * it, 2) for it in (ten.deviation["ae"], five.deviation["amr"])] == [8.36, 2.43]


def test_the_drop_to_amr_is_like_for_like(report):
    ladder = table(report, "ladder")
    assert shown(ladder["Drop from AE, mean (1) of 5 models"])[2] == "+31.65"
    assert shown(ladder["Drop from AE, mean (2) of 10 models"]) == [None, None, None, None, "+56.58"]


def test_published_figures_match_the_counts_and_are_marked_as_theirs(report):
    ladder = table(report, "ladder")
    for model in published.ANCHOR:
        assert shown(ladder[model]) == shown(ladder[f"Published: {model}"])
    assert "not measured here. On other data" in report.tables[0].notes[-1]


def test_published_figures_appear_only_when_asked_for():
    assert list(table(report_of(rows_of("m", RIGHT[0])), "ladder")) == ["m"]
