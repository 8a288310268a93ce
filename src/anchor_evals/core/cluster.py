"""Spreading independent pieces of work over a Ray cluster."""

import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from anchor_evals.core.errors import InputError, require_extra

Item = TypeVar("Item")
Result = TypeVar("Result")

LOCAL = "local"
"""The address that starts a cluster on this machine for one command: what a bare `--ray` means."""
_RETRIES = 3
_REACHABLE = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"


def ray_map(
    function: Callable[[Item], Result], items: Iterable[Item], address: str, *, gpus: int = 1
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in the order they finish.

    A call has `gpus` GPUs where the cluster has any, and one CPU otherwise. If its worker dies it is
    run again, so it must be safe to repeat. Items are drawn only as workers come free, and workers
    live on between calls, so what `function` memoises is loaded once in each.
    """
    with connected(address) as ray:
        resources = ray.cluster_resources()
        if 0 < resources.get("GPU", 0) < gpus:
            raise InputError(f"Each worker needs {gpus} GPUs, and the cluster has {resources['GPU']:.0f}.")
        gpus = gpus if resources.get("GPU") else 0
        workers = int(resources["GPU"] // gpus if gpus else resources.get("CPU", 1))
        # max_calls=0: by default Ray ends a GPU worker, and so unloads its model, after every call.
        remote = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=_RETRIES, max_calls=0)(_call)
        shared, waiting = ray.put(function), iter(items)
        running: list[Any] = []
        try:
            while True:
                room = 2 * max(workers, 1) - len(running)
                running += [remote.remote(shared, item) for item in islice(waiting, room)]
                if not running:
                    return
                (finished,), running = ray.wait(running)
                yield _result(ray, finished)
        finally:
            for call in running:
                ray.cancel(call)


def _call(function: Callable[[Item], Result], item: Item) -> Result:
    return function(item)


def _result(ray: Any, call: Any) -> Any:
    try:
        return ray.get(call)
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, InputError):
            raise error.cause from None
        raise
    except (ray.exceptions.WorkerCrashedError, ray.exceptions.OutOfMemoryError) as error:
        raise InputError(
            "Ray workers kept dying on one piece of work, most often for lack of memory. Finished work is "
            "kept: start the cluster with fewer workers (`ray start --num-cpus N`) and run this again."
        ) from error


@contextmanager
def connected(address: str, *, cpus: int | None = None) -> Iterator[Any]:
    """Stay on one cluster for several `ray_map` calls. `cpus` limits a local one."""
    require_extra("ray", "--ray")
    if address == LOCAL:
        _keep_to_this_machine()
    import ray

    if ray.is_initialized():
        yield ray
        return
    private: dict[str, Any] = {"include_dashboard": False, "num_cpus": cpus} if address == LOCAL else {}
    try:
        ray.init(address, logging_level=logging.WARNING, **private)
    except (ConnectionError, ValueError) as error:
        raise InputError(
            f"No Ray cluster answers at {address!r}: {error} Give the address that `ray start --head` "
            "printed, or a bare --ray to use this machine."
        ) from error
    try:
        yield ray
    finally:
        ray.shutdown()


def _keep_to_this_machine() -> None:
    """Have a new cluster listen on loopback alone, and report nothing. Ray reads these settings on import."""
    ray = sys.modules.get("ray")
    if ray and ray.is_initialized():
        return
    if ray and _REACHABLE not in os.environ:
        raise InputError(
            "Ray was imported earlier, so a cluster started now would be open to the network. "
            f"Set {_REACHABLE}=0 before that import, or call ray.init() yourself."
        )
    os.environ.setdefault(_REACHABLE, "0")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
