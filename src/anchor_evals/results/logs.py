"""Finding and reading our Inspect logs, with a plain error for any other file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from logging import getLogger
from pathlib import Path
from typing import TypeVar

from inspect_ai.log import (
    EvalLog,
    EvalSample,
    list_eval_logs,
    read_eval_log,
    read_eval_log_sample,
    read_eval_log_sample_summaries,
    read_eval_log_samples_by_id,
    resolve_sample_attachments,
)

from anchor_evals.core.errors import InputError
from anchor_evals.problems.files import is_data_file
from anchor_evals.results.experiment import UnknownExperimentError, find_experiment
from anchor_evals.results.run_info import RunInfo, run_info
from anchor_evals.results.upgrades.samples import upgraded_sample

logger = getLogger(__name__)

_BATCH = 200

Log = str | Path | EvalLog
AnyLog = TypeVar("AnyLog", bound=Log)


class ForeignLogError(InputError):
    """A sound log of someone else's task, such as an eval set holds beside ours."""


def find_logs(sources: Iterable[str | Path]) -> list[str]:
    """List each log once, given files, folders of them, and addresses that Inspect reads."""
    found: list[str] = []
    for source in sources:
        name = str(source).removeprefix("file://")
        path = Path(name).expanduser().resolve()
        if "://" not in name and not path.exists():
            raise InputError(f"There is no log or folder {path}.")
        location = name if "://" in name else str(path)
        if path.is_file() or (location.endswith((".eval", ".json")) and not path.is_dir()):
            found.append(location)
        elif inside := sorted(info.name.removeprefix("file://") for info in list_eval_logs(location)):
            found += inside
        else:
            raise InputError(f"{location} holds no Inspect log.{_import_mend(path)}")
    return list(dict.fromkeys(found))


def our_logs(sources: Iterable[str | Path]) -> list[str]:
    """As `find_logs`, less other tasks' logs, such as an eval set holds beside ours."""
    return only_ours(find_logs(sources))


def only_ours(logs: list[AnyLog]) -> list[AnyLog]:
    """With none of ours they all stay, so that reading the first says whose it is."""
    ours = []
    for log in logs:
        try:
            if info := run_info(_header(log)):
                _check_known(log, info)
                ours.append(log)
        except UnknownExperimentError as error:
            logger.warning(f"Skipped: {error}")
    return ours or logs


def _check_known(log: Log, info: RunInfo) -> None:
    try:
        find_experiment(info.experiment)
    except UnknownExperimentError as error:
        raise UnknownExperimentError(f"{location(log)}: {error}") from None


def read_header(log: Log) -> tuple[EvalLog, RunInfo]:
    header = _header(log)
    info = run_info(header)
    if info is None:
        raise ForeignLogError(
            f"{location(log)} is a log of {header.eval.task}, which is not an anchor-evals task."
        )
    _check_known(log, info)
    return header, info


def location(log: Log) -> str:
    """Say where a log is stored."""
    return log.location.removeprefix("file://") if isinstance(log, EvalLog) else str(log)


def read_samples(log: Log) -> Iterator[EvalSample]:
    """Give a log's samples, upgraded and in the dataset's order, without the bulky transcript."""
    spec = _header(log).eval
    places = {name: place for place, name in enumerate(spec.dataset.sample_ids or [])}

    def order(key: tuple[str | int, int]) -> tuple[int, str, int]:
        return places.get(key[0], len(places)), str(key[0]), key[1]

    if isinstance(log, EvalLog) and log.samples:
        # Not from its file, which lacks what `score` and `edit_score` have done since.
        for sample in sorted(log.samples, key=lambda sample: order((sample.id, sample.epoch))):
            yield upgraded_sample(sample, spec.model, partial(resolve_sample_attachments, sample))
        return
    path = location(log)
    with _reading(path):
        keys = sorted(
            {(summary.id, summary.epoch) for summary in read_eval_log_sample_summaries(path)}, key=order
        )
        # In batches: each read parses the archive's whole directory, so one at a time is quadratic.
        for start in range(0, len(keys), _BATCH):
            for sample in read_eval_log_samples_by_id(
                path, keys[start : start + _BATCH], exclude_fields={"events", "attachments", "events_data"}
            ):
                whole = partial(read_eval_log_sample, path, sample.id, sample.epoch, resolve_attachments=True)
                yield upgraded_sample(sample, spec.model, whole)


def _header(log: Log) -> EvalLog:
    if isinstance(log, EvalLog):
        return log
    with _reading(log):
        return read_eval_log(str(log), header_only=True)


@contextmanager
def _reading(path: str | Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A damaged archive fails in many ways, each with its own type.
        cause = f"{path} is damaged, or is not an Inspect log ({type(error).__name__})."
        raise InputError(cause + _import_mend(Path(path))) from error


def _import_mend(path: Path) -> str:
    """For a file that may be a table of replies, or a folder that holds one."""
    if not any(map(is_data_file, path.iterdir() if path.is_dir() else [path])):
        return ""
    return f" For a table of replies, make logs first: anchor-evals import {path} --out DIR"
