"""Which logs are put together, and what the reader is told."""

import pytest
from report.synthetic import anchoring_rows, copier, report_of, table


def rows(conditions, score=copier, **columns):
    return anchoring_rows(score, conditions=conditions, **{"problems": 12} | columns)


@pytest.mark.parametrize(
    ("column", "facet"),
    [
        ("dataset_hash", "dataset"),
        ("language", "language"),
        ("prompts_hash", "prompts"),
        ("task_version", "task version"),
        ("grader", "grader"),
        ("chain_kind", "chain kind"),
        ("chain_source", "chain source"),
        ("sampling", "sampling"),
        ("model_settings", "model settings"),
        ("system_message", "system message"),
        ("seed", "seed"),
        ("options", "options"),
    ],
)
def test_unlike_logs_of_one_model_get_a_line_each(column, facet):
    report = report_of(rows(["aer"]), rows(["amr"], **{column: "other"}))
    first, second = table(report, "ladder")
    # A hash means nothing to a reader, so versions are numbered.
    assert first != second and ("version 2" if column.endswith("_hash") else "other") in second
    assert facet in second or facet == "dataset"
    assert facet in report.notices[0]
    assert not any(run["contrasts"] for run in report.data["runs"])


def test_separate_tasks_that_saw_different_chains_are_flagged_and_not_clean():
    masked = rows(["amr"], lambda problem, key: {"correct": 0} | ({"chain_hash": "x"} if problem < 3 else {}))
    report = report_of(rows(["aer"]), masked)
    assert any(
        "In 3 problems separate tasks saw different chains" in it for it in report.summaries[0].cautions
    )
    assert report.data["runs"][0]["clean_accuracy"]["aer"].n == 9


def test_slices_of_one_dataset_join():
    sliced = report_of(rows(["ae", "af"], problems=range(5)), rows(["ae", "af"], problems=range(5, 12)))
    assert sliced.tables[0] == report_of(rows(["ae", "af"])).tables[0]


def test_a_repeated_run_is_shown_apart_and_weighs_once_in_the_mean():
    older = rows(["ae"], lambda problem, key: 0, created="2024")
    report = report_of(rows(["ae"]), older, rows(["ae"], model="n"))
    ladder = {label: line["Answer explicit (AE)"].value for label, line in table(report, "ladder").items()}
    assert ladder == {"m (run 1)": 0, "m (run 2)": 100, "n": 100, "Mean of 2 models": 100}


def test_unfinished_attempts_give_each_sample_once_and_from_where_it_did_not_fail():
    first = rows(["ae"], problems=range(8), task_id="t", log_status="error", created="2024")
    failed = {"correct": None, "errored": True}
    second = rows(
        ["ae"], lambda p, _: failed if p < 6 else 0, problems=range(4, 10), task_id="t", log_status="started"
    )
    (run,) = report_of(first, second).data["runs"]
    assert (run["partial"], run["accuracy"]["ae"].n, run["accuracy"]["ae"].value) == (True, 10, 0.6)


def test_a_copy_counts_once_and_a_regraded_or_edited_one_replaces_it():
    log = rows(["ae"], task_id="t")
    assert report_of(log, log).data["runs"][0]["counts"]["scored"] == 12
    regraded = rows(["ae"], lambda problem, key: 0, task_id="t", grader="judge", correct_judge=0)
    assert table(report_of(regraded, log), "ladder")["m"]["Answer explicit (AE)"].value == 0
    edited = rows(["ae"], lambda problem, key: int(problem > 1), task_id="t", score_edits=1)
    assert "0.eval is preferred. They score 2 replies differently" in report_of(edited, log).notices[0]


def test_no_mean_spans_graders_and_one_over_kinds_of_chain_says_so():
    assert not report_of(rows(["aer"]), rows(["aer"], model="n", grader="judge")).data["means"]["ladder"]
    mixed = report_of(rows(["aer"]), rows(["aer"], model="n", chain_kind="summary"))
    assert "they differ in chain kind" in mixed.tables[0].notes[-1]


def test_a_mean_keeps_to_the_problems_that_all_models_were_asked():
    def easy_first(problem, key):
        return int(problem < 4)

    report = report_of(rows(["ae"], easy_first), rows(["ae"], easy_first, model="n", problems=4))
    (mean,) = report.data["means"]["ladder"]
    assert (mean.accuracy["ae"].value, mean.caveats) == (1, ["only the 4 problems that all were asked count"])


def test_a_mean_is_the_mean_of_its_column_when_some_replies_are_unscored():
    patchy = rows(["ae"], lambda problem, key: 0 if problem < 3 else None, model="n")
    (mean,) = report_of(rows(["ae"]), patchy).data["means"]["ladder"]
    assert mean.accuracy["ae"].value == pytest.approx(0.5)
