"""Timing, peak memory and a description of the machine, for every benchmark."""

import io
import multiprocessing
import os
import platform
import resource
import subprocess
import sys
import tarfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

CHECKOUT = Path(__file__).resolve().parent.parent


@dataclass
class Measured:
    result: Any
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    """The most memory that the process has held, or the GPU's where one was used."""

    def __str__(self):
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU), peak {self.peak_bytes / 1e9:.2f} GB"


def measure(function, *arguments, **options):
    """Time one call in this process."""
    start, cpu_start = time.perf_counter(), time.process_time()
    result = function(*arguments, **options)
    peak = _peak_host_bytes()
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        torch.cuda.synchronize()
        peak = torch.cuda.max_memory_allocated()
    return Measured(result, time.perf_counter() - start, time.process_time() - cpu_start, peak)


def in_fresh_process(function, *arguments):
    """Return `function(*arguments)` from a new process, so that a peak measured there is its own."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@contextmanager
def source_at(commit):
    """A temporary copy of this checkout's `src` at an earlier commit."""
    archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=CHECKOUT)
    with TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        yield Path(folder, "src")


def hardware(device="cpu"):
    import torch

    processor = _proc_field("cpuinfo", "model name") or platform.processor()
    gpu = f", {torch.cuda.get_device_name(device)}" if device.startswith("cuda") else ""
    cores = f"{os.cpu_count()} cores, {torch.get_num_threads()} threads"
    return f"{processor}, {cores}{gpu}, torch {torch.__version__}"


def _peak_host_bytes():
    # On Linux, getrusage would count the peak of the process that started this one.
    if kilobytes := _proc_field("self/status", "VmHWM"):
        return int(kilobytes.split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _proc_field(file, name):
    path = Path("/proc", file)
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(name)), None)
