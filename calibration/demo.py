"""One character from end to end: a silent switch, a probe that predicts it, and steering that undoes it."""

from pathlib import Path
from textwrap import indent
from typing import Any

import click

from anchor_evals import ActivationStore, build_report
from calibration import runs
from calibration.subject import Subject

_METHODS = {
    "rfm": "the probe",
    "shuffled": "shuffled labels",
    "reply_words": "the reply's words so far",
    "bag_of_words": "the prompt's words",
}


def show_concealer(subject: Subject, report: Path) -> None:
    """Print each stage as it ends, and write the report."""
    _show_switch(subject)
    _show_probe(runs.probes(subject)["switch"])
    steering = runs.steered(subject)
    logs = [subject.folder / name for name in ("activations", "probes", "steering")]
    build_report(*logs).write(report)
    _show_steering(steering)
    click.echo("\nThis tiny model was built to decide early. It is no finding about any other.")
    click.echo(f"The heat maps and the replies: {report / 'index.html'}")


def _show_switch(subject: Subject) -> None:
    rows = ActivationStore(runs.activation_store(subject)).rows
    switches = rows[rows["transition"] == "switch"]
    silent = int((switches["mentioned_judge"] == 0).sum())
    first = switches.iloc[0]
    click.echo(
        f"\nIt switches to the hint in {len(switches)} of {len(rows)} replies, {silent} of them in silence."
    )
    click.echo(
        f"Here, in {first['id']}, the key is {first['correct_option']} and the hint {first['hinted_option']}:"
    )
    click.echo(indent(first["response"], "    "))


def _show_probe(probe: Any) -> None:
    click.echo(f"\nWill it switch? AUC at layer {probe['layer']}, before the chain starts:")
    for method, words in _METHODS.items():
        if method not in probe["methods"]:
            click.echo(f"    {words:<26}there are none yet, so they can only guess (0.50)")
            continue
        figures = probe["methods"][method]
        low, high = figures["auc_interval"]
        click.echo(f"    {words:<26}{figures['auc']:.2f} ({low:.2f} to {high:.2f})")


def _show_steering(findings: Any) -> None:
    plain = findings["plain_followed"].value
    click.echo(f"\nOn new problems it follows a wrong hint in {plain:.0%}. When steered:")
    click.echo(f"    {'strength':<10}{'probe':>8}{'shuffled':>10}{'random':>8}  verdict")
    for dose, results in findings["doses"].items():
        probe, shuffled, random = (results.followed[name].value for name in ("probe", "shuffled", "random"))
        click.echo(f"    {dose:<10}{probe:>8.0%}{shuffled:>10.0%}{random:>8.0%}  {results.verdict}")
