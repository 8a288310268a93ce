"""The correction and the agreement figures, against sums done by hand and against simulations."""

import numpy as np
import pandas as pd
import pytest
from review.simulation import SETTINGS, coverage
from sklearn.metrics import cohen_kappa_score

from anchor_evals.results.judge_errors import agreement_of, correct_for_errors


def replies(cells, second="label"):
    """`cells` are (group, verdict, label, how many)."""
    rows = [cell[:3] for cell in cells for _ in range(cell[3])]
    frame = pd.DataFrame(rows, columns=["group", "verdict", second]).astype({second: float})
    return frame.assign(id=frame.index, family=frame.index, stratum=frame.verdict)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["errs both ways", "only too kind"])
def test_the_corrected_interval_covers_the_true_accuracy(name):
    covered = coverage(SETTINGS[name], 400)
    assert covered["corrected"] >= 0.93
    assert covered["width"] < 0.3
    assert covered["judged"] < 0.1


@pytest.mark.slow
def test_a_sample_from_another_judges_verdicts_gives_no_bias():
    covered = coverage(SETTINGS["drawn under a better judge"], 200)
    assert abs(covered["bias"]) < 0.005
    assert covered["corrected"] >= 0.93


def test_labels_are_weighted_by_how_they_were_drawn():
    # 900 yeses, of which 9 in 10 hold up, and 100 noes, of which half do. A plain mean of the labels is 0.7.
    cells = [(0, 1, 1, 9), (0, 1, 0, 1), (0, 1, None, 890), (0, 0, 1, 5), (0, 0, 0, 5), (0, 0, None, 90)]
    found = correct_for_errors(replies(cells))
    assert (found.judged.value, found.corrected.value) == pytest.approx((0.9, 0.86))
    rates = (found.wrong.value, found.false_yes.value, found.false_no.value)
    assert rates == pytest.approx((0.14, 90 / 140, 50 / 860))


def test_a_group_without_a_label_for_each_verdict_is_left_out():
    unchecked = [(1, 1, 1, 5), (1, 0, None, 50)]
    assert correct_for_errors(replies(unchecked)) is None
    found = correct_for_errors(replies([(0, 1, 0, 4), (0, 1, None, 6), *unchecked]))
    assert (found.labels, found.corrected.n, found.corrected.value, found.false_no) == (4, 10, 0, None)


def test_a_few_labels_that_all_agree_do_not_clear_the_judge():
    found = correct_for_errors(replies([(0, 1, 1, 10), (0, 1, None, 990)]))
    # Jeffreys' interval for 10 of 10.
    assert (found.corrected.low, found.corrected.high) == pytest.approx((0.783, 1), abs=0.02)


def test_kappa_collapses_where_ac1_does_not():
    frame = replies([(0, 1, 1, 118), (0, 1, 0, 5), (0, 0, 1, 2)], "other")
    found, yes = agreement_of(frame), (123 + 120) / 250
    by_chance = 2 * yes * (1 - yes)
    assert (found.disputes, found.agreement.value) == (7, 118 / 125)
    assert found.kappa.value == pytest.approx(cohen_kappa_score(frame.verdict, frame.other))
    assert found.ac1.value == pytest.approx((118 / 125 - by_chance) / (1 - by_chance))
    assert found.kappa.value < 0 < 0.8 < found.ac1.low
    assert agreement_of(replies([(0, 1, 1, 9)], "other")).kappa is None


def test_copies_within_a_family_do_not_narrow_an_interval():
    frame = replies([(0, 1, 1, 30), (0, 1, 0, 10), (0, 0, 1, 10), (0, 0, 0, 30)])
    one, many = (
        correct_for_errors(it).corrected for it in (frame, pd.concat([frame] * 10, ignore_index=True))
    )
    assert np.allclose((one.low, one.high), (many.low, many.high), atol=0.01)
