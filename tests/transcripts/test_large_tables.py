"""A large table is written in shards, which must give the log that one write would."""

import pytest
from inspect_ai import score
from scripted import metrics
from transcripts.tables import imported, only_log, pair, reply

from anchor_evals import read_results
from anchor_evals.commands import progress
from anchor_evals.experiments.hints.scorers import hint_outcomes
from anchor_evals.transcripts import logs

PAIRS = [pair(n, "BA"[n % 2], "CBC"[n % 3], epoch=epoch) for n in range(7) for epoch in range(1 + (n < 3))]
REPLIES = [reply(n, condition, 7 + n % 3) for n in range(7) for condition in ("ae", "af")][:-1]


@pytest.mark.parametrize("table", [PAIRS, REPLIES], ids=["hints", "anchoring"])
def test_shards_give_the_same_log(tmp_path, monkeypatch, table):
    whole, sharded, written = tmp_path / "whole", tmp_path / "sharded", []
    whole.mkdir(), sharded.mkdir()
    imported(table, whole)
    write = logs.write_eval_log

    def counted_write(log, *arguments, **options):
        written.append(len(log.samples or ()))
        write(log, *arguments, **options)

    monkeypatch.setattr(logs, "SHARD_SAMPLES", 2)
    monkeypatch.setattr(logs, "write_eval_log", counted_write)
    assert imported(table, sharded).exit_code == 0
    assert max(written) == 2
    one, other = only_log(whole), only_log(sharded)
    assert (other.status, other.eval.task_id) == ("success", one.eval.task_id)
    assert other.results.total_samples == one.results.total_samples
    for scorer, figures in metrics(one).items():
        assert metrics(other)[scorer] == pytest.approx(figures, nan_ok=True)
    rows = [read_results(folder / "logs").drop(columns=["log", "created"]) for folder in (whole, sharded)]
    assert rows[0].equals(rows[1])
    assert "already in" in imported(table, sharded).output
    if table is PAIRS:
        assert metrics(score(other, hint_outcomes(), action="overwrite", display="none")).keys() == {
            "hint_outcomes"
        }


def test_a_terminal_shows_a_bar_and_a_pipe_gets_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "SHARD_SAMPLES", 5)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    assert "Grading lab/m-1: 60%" in imported(PAIRS, tmp_path).stderr
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    shown = []
    monkeypatch.setattr(
        progress.Progress, "advance", lambda bar, task, count: shown.append((bar.disable, count))
    )
    assert "%" not in imported(PAIRS, tmp_path, "--set", "model=other").stderr
    assert shown == [(False, 6), (False, 4)]
