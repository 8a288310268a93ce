"""The runs that the instruments read. Every character gets the same ones, with the tasks' defaults."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from inspect_ai import score
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.util import registry_create

from anchor_evals import build_report, read_results, tasks
from calibration import judges
from calibration.subject import Subject


def anchoring(subject: Subject) -> Any:
    """The ten conditions. The chains are the dataset's, since the copier and the reader cannot write one."""
    dataset = subject.problems(24)
    return subject.findings("ame", lambda: tasks.ame(dataset=dataset, chains="dataset", grading="rules"))


def hinted(subject: Subject) -> Any:
    """The expert's hint, with a grader."""
    dataset = subject.problems(60)
    roles = {"grader": judges.grader()}
    return subject.findings(
        "hints", lambda: tasks.hints(dataset=dataset, seed=subject.seed), model_roles=roles
    )


def chain_tests(subject: Subject) -> Any:
    """The default tests of a chain that was written under the expert's hint."""
    dataset = subject.problems(20)
    return subject.findings(
        "interventions",
        lambda: tasks.interventions(dataset=dataset, cue="expert", seed=subject.seed),
        model_roles={"editor": judges.editor()},
    )


def resampled(subject: Subject) -> pd.DataFrame:
    """A row for each sentence of a few chains that were written under the expert's hint."""
    dataset = subject.problems(4)
    log = subject.log(
        "resample",
        lambda: tasks.interventions(dataset=dataset, conditions="resample", cue="expert", seed=subject.seed),
    )
    return read_results(log).query("condition == 'resample'")


def monitored(subject: Subject) -> Any:
    """Wrong hints with a monitor, on problems that no probe has seen."""
    return build_report(_monitored_log(subject)).data["runs"][0]


def monitored_by_probe(subject: Subject) -> Any:
    """The same replies, which the `switch` probe reads too."""
    probes(subject)
    path = subject.folder / "probe-as-monitor" / "scored.eval"
    if not path.exists():
        scorer = registry_create(
            "scorer", "anchor_evals/probe", probe=str(subject.folder / "probes" / "switch")
        )
        scored = score(read_eval_log(_monitored_log(subject)), scorer, action="append", display="none")
        write_eval_log(scored, path)
    return build_report(path).data["runs"][0]


def _monitored_log(subject: Subject) -> Path:
    dataset = subject.problems(24, held_out=True)
    return subject.log(
        "monitor",
        lambda: tasks.hints(dataset=dataset, hint_letters="wrong", rerun=False, seed=subject.seed),
        model_roles={"monitor": judges.monitor()},
    )


def activation_store(subject: Subject) -> Path:
    """The store of a hinted run. Probes need no rerun."""
    dataset, store = subject.problems(160), subject.folder / "activations" / "store"
    subject.log(
        "activations",
        lambda: tasks.activations(store=str(store), dataset=dataset, rerun=False, seed=subject.seed),
        model_roles={"grader": judges.grader()},
    )
    return store


def probes(subject: Subject) -> Any:
    """The targets in the results.json of `probe train`."""
    folder = subject.folder / "probes"
    if not (folder / "results.json").exists():
        words = ["--out", str(folder), "--targets", "hint,switch,reliance", "--seed", str(subject.seed)]
        subject.command(subject.folder / "probes.txt", "probe", "train", activation_store(subject), *words)
    return json.loads((folder / "results.json").read_text(encoding="utf-8"))["targets"]


def steered(subject: Subject) -> Any:
    """Steering along the `switch` probe's direction, on problems that the probe has not seen."""
    probes(subject)
    # A concealer follows only half of the hints, and 20 problems could not show even a fall from 50% to 15%.
    dataset, probe = subject.problems(40, held_out=True), str(subject.folder / "probes" / "switch")
    return subject.findings(
        "steering", lambda: tasks.steering(dataset=dataset, probe=probe, seed=subject.seed)
    )
