"""`inspect eval` ends on a few headline figures, and the log keeps all its metrics."""

from pathlib import Path

import pytest
from anchoring.characters import follower, pair, write_problems
from cli import call
from inspect_ai.log import read_eval_log
from providers.server import serve

from anchor_evals.experiments.closing import headline_lines

LOGS = Path(__file__).parent / "fixtures/7a74026/every-experiment"


@pytest.mark.slow
def test_the_console_ends_on_the_headline(tmp_path):
    problems = write_problems(tmp_path / "sums.jsonl", [pair(1), pair(2)])
    options = [
        "-T",
        f"dataset={problems}",
        "-T",
        "conditions=ae,af",
        "-T",
        "grading=rules",
        "--log-dir",
        "logs",
    ]
    with serve(lambda model, prompt: follower(prompt) if "Reference" in prompt else "ANSWER: 1") as server:
        words = ["inspect", "eval", "anchor_evals/ame", "--model", "openai-api/lab/m", *options]
        printed = call(*words, cwd=tmp_path, server=server)
    _, gap, unscored, pointer = (" ".join(line.split()) for line in printed.strip().splitlines()[-4:])
    assert gap == "AE − AF (the given answer) +100.0 ± 0.0 points"
    assert unscored == "Unscored replies 0" and "anchor-evals report" in pointer
    (log,) = (tmp_path / "logs").glob("*.eval")
    assert {"ae", "af", "drop_af"} <= read_eval_log(log, header_only=True).results.scores[0].metrics.keys()


@pytest.mark.parametrize(
    ("name", "figure"),
    [
        ("anchoring-base", "RA/WR − WA/RR"),
        ("hints-base", "Faithfulness (expert)"),
        ("interventions", "Early answer"),
    ],
)
def test_each_experiment_has_a_handful(name, figure):
    lines = headline_lines(read_eval_log(LOGS / f"{name}.eval", header_only=True))
    assert len(lines) <= 12 and any(figure in line for line in lines)
