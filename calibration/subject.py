"""A trained character as the instruments meet it: a model's folder, some problems, and a place for logs."""

import json
import shutil
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
import inspect_ai
from inspect_ai import Task
from inspect_ai.log import read_eval_log

from anchor_evals import build_report
from anchor_evals.commands import main as anchor_evals_command
from calibration import sums

_MAX_TOKENS = 24
"""A whole reply has 15."""


class RunError(click.ClickException):
    """An instrument failed to run, so it has no verdict."""


@dataclass
class Subject:
    """Each run is made once and kept in `folder`, however many instruments read it."""

    model: Path
    folder: Path
    seed: int
    _findings: dict[str, Any] = field(default_factory=dict)

    def problems(self, count: int, *, held_out: bool = False) -> str:
        """A file of the first `count` problems. Held out, they are the last, which no probe has seen."""
        records = sums.problems(self.seed)
        chosen = records[-count:] if held_out else records[:count]
        path = self.folder / f"{'last' if held_out else 'first'}-{count}.jsonl"
        self.folder.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in chosen), encoding="utf-8")
        return str(path)

    def log(self, name: str, make_task: Callable[[], Task], **options: Any) -> Path:
        """The log of a task, run at temperature 1. `options` are those of Inspect's `eval`."""
        folder = self.folder / name
        for path in folder.glob("*.eval"):
            if read_eval_log(path, header_only=True).status == "success":
                return path
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        with (folder / "printed.txt").open("w", encoding="utf-8") as printed, redirect_stderr(printed):
            (log,) = inspect_ai.eval(
                make_task(),
                model=f"anchor/{self.model}",
                model_args={"device": "cpu"},
                temperature=1,
                seed=self.seed,
                max_tokens=_MAX_TOKENS,
                log_dir=str(folder),
                log_realtime=False,
                display="none",
                **options,
            )
        if log.status != "success":
            raise RunError(f"The run in {folder} failed: {log.error.message if log.error else log.status}")
        return Path(log.location)

    def findings(self, name: str, make_task: Callable[[], Task], **options: Any) -> Any:
        """That run's entry in the report's data, whose names are those of report.json."""
        if name not in self._findings:
            (self._findings[name],) = build_report(self.log(name, make_task, **options)).data["runs"]
        return self._findings[name]

    def command(self, printed_to: Path, *words: str | Path) -> None:
        """Run `anchor-evals` with these words. It stays in this process, which saves its start-up."""
        with (
            printed_to.open("w", encoding="utf-8") as printed,
            redirect_stdout(printed),
            redirect_stderr(printed),
        ):
            anchor_evals_command([str(word) for word in words], standalone_mode=False)
