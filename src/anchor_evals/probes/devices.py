"""The few operations that differ between NumPy on a CPU and torch on a GPU."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from scipy.linalg import get_lapack_funcs
from threadpoolctl import ThreadpoolController

from anchor_evals.core.errors import InputError, require_extra

Matrix = Any
"""A NumPy array or a torch tensor, as the device has it."""

_THREAD_POOLS = ThreadpoolController()
_WORTH_THREADS = 4000


def _lapack_threads(matrix: Matrix) -> AbstractContextManager[object]:
    """SciPy and NumPy each have a BLAS whose idle threads spin. Waking both can double the time of a fit."""
    return _THREAD_POOLS.limit(limits=1, user_api="blas") if len(matrix) < _WORTH_THREADS else nullcontext()


class Cpu:
    """Unlike torch, NumPy halves the work of `a @ a.T`, and LAPACK has a Cholesky that finds the rank."""

    xp: Any = np

    def put(self, array: np.ndarray) -> Matrix:
        return array

    def get(self, matrix: Matrix) -> np.ndarray:
        return np.asarray(matrix)

    def copy(self, matrix: Matrix) -> Matrix:
        return matrix.copy()

    def add_to_diagonal(self, matrix: Matrix, values: Matrix) -> None:
        np.einsum("ii->i", matrix)[:] += values

    def smallest(self, matrix: Matrix, rank: int) -> float:
        """The entry with `rank` entries below it."""
        return float(np.partition(matrix, rank, axis=None)[rank])

    def solve(self, matrix: Matrix, right: Matrix) -> Matrix | None:
        """Overwrites the symmetric `matrix`. None when it is not positive definite."""
        (posv,) = get_lapack_funcs(("posv",), (matrix,))
        with _lapack_threads(matrix):
            _, solution, failed = posv(matrix.T, right, lower=True, overwrite_a=True)
        return None if failed else solution

    def root(self, matrix: Matrix) -> Matrix:
        """R with R @ R.T = matrix, and no column for directions that are lost in rounding."""
        (pstrf,) = get_lapack_funcs(("pstrf",), (matrix,))
        noise = np.finfo(matrix.dtype).eps * matrix.diagonal().max()
        with _lapack_threads(matrix):
            factor, pivots, rank, _ = pstrf(matrix.T, tol=noise, lower=True, overwrite_a=True)
        return np.tril(factor[:, :rank])[np.argsort(pivots)]


class Torch(Cpu):
    def __init__(self, device: str) -> None:
        import torch

        self.xp, self.device = torch, device

    def put(self, array: np.ndarray) -> Matrix:
        return self.xp.tensor(np.ascontiguousarray(array), device=self.device)

    def get(self, matrix: Matrix) -> np.ndarray:
        return np.asarray(matrix.cpu().numpy())

    def copy(self, matrix: Matrix) -> Matrix:
        return matrix.clone()

    def add_to_diagonal(self, matrix: Matrix, values: Matrix) -> None:
        matrix.diagonal().add_(values)

    def smallest(self, matrix: Matrix, rank: int) -> float:
        return float(matrix.flatten().sort().values[rank])

    def solve(self, matrix: Matrix, right: Matrix) -> Matrix | None:
        factor, failed = self.xp.linalg.cholesky_ex(matrix)
        return None if failed else self.xp.cholesky_solve(right, factor)

    def root(self, matrix: Matrix) -> Matrix:
        jitter = self.xp.finfo(matrix.dtype).eps * matrix.diagonal().max()
        while True:
            self.add_to_diagonal(matrix, jitter)
            factor, failed = self.xp.linalg.cholesky_ex(matrix)
            if not failed:
                return factor
            jitter = jitter * 4


def get_device(name: str) -> Cpu:
    if name == "cpu":
        return Cpu()
    if name.partition(":")[0] != "cuda":
        raise InputError(f"device={name!r} is not known. Use cpu, cuda or cuda:N.")
    require_extra("local", "A probe on a GPU")
    device = Torch(name)
    if not device.xp.cuda.is_available():
        raise InputError(f"device={name!r}, but torch finds no GPU here. Use the device cpu.")
    return device
