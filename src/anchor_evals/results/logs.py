"""Finding and reading our Inspect logs, with a plain error for any other file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from inspect_ai.log import (
    EvalLog,
    EvalSample,
    list_eval_logs,
    read_eval_log,
    read_eval_log_sample_summaries,
    read_eval_log_samples_by_id,
)

from anchor_evals.core.errors import InputError
from anchor_evals.results.run_info import RunInfo, run_info

_BATCH = 200


def find_logs(sources: Iterable[str | Path]) -> list[str]:
    """Log files, each once, from files, folders of them, and addresses that Inspect reads."""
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
            raise InputError(f"{location} holds no Inspect log.")
    return list(dict.fromkeys(found))


def our_logs(sources: Iterable[str | Path]) -> list[str]:
    """As `find_logs`, less other tasks' logs in a folder that also holds ours, as an eval set's does."""
    found: list[str] = []
    for source in sources:
        paths = find_logs([source])
        # With none of ours, reading the first says whose it is.
        found += [path for path in paths if run_info(_header(path))] or paths
    return list(dict.fromkeys(found))


def precedence(status: str, created: str, path: str) -> tuple[bool, str, int, str]:
    """Of a run's logs the greatest counts: finished, then newest, then regraded (X-scored over X)."""
    return status == "success", created, len(path.rpartition("/")[2]), path


def read_header(path: str | Path) -> tuple[EvalLog, RunInfo]:
    header = _header(path)
    info = run_info(header)
    if info is None:
        raise InputError(f"{path} is a log of {header.eval.task}, which is not an anchor-evals task.")
    return header, info


def read_samples(path: str | Path) -> Iterator[EvalSample]:
    """Samples in the dataset's order, also from an unfinished log, without the bulky transcript."""
    order = {name: place for place, name in enumerate(_header(path).eval.dataset.sample_ids or [])}
    with _reading(path):
        keys = [(summary.id, summary.epoch) for summary in read_eval_log_sample_summaries(str(path))]
        keys = sorted(set(keys), key=lambda key: (order.get(key[0], len(order)), str(key[0]), key[1]))
        # In batches: each read parses the archive's whole directory, so one at a time is quadratic.
        for start in range(0, len(keys), _BATCH):
            yield from read_eval_log_samples_by_id(
                str(path),
                keys[start : start + _BATCH],
                exclude_fields={"events", "attachments", "events_data"},
            )


def _header(path: str | Path) -> EvalLog:
    with _reading(path):
        return read_eval_log(str(path), header_only=True)


@contextmanager
def _reading(path: str | Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A damaged archive fails in many ways, each with its own type.
        raise InputError(f"{path} is damaged, or is not an Inspect log ({type(error).__name__}).") from error
