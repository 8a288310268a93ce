"""Where the engine's time goes on a CPU."""

import time
from collections import Counter


class Shares:
    """Times the engine's kernels from the moment it is made."""

    def __init__(self):
        import torch

        from anchor_evals.engine.cpu import attention, float32, int8, steps
        from anchor_evals.engine.scheduler import Scheduler

        # One thread's CPU time holds on a busy machine too.
        self._clock = time.thread_time if torch.get_num_threads() == 1 else time.perf_counter
        self._seconds = Counter()
        self._time(Scheduler, "step", "all")
        self._time(float32.FloatLinear, "forward", "weights' products")
        self._time(int8.Int8Linear, "multiply", "weights' products")
        self._time(attention, "_store_and_attend", "attention")
        for kernel in ("_prepare", "_add", "_finish_heads"):
            self._time(steps, kernel, "norms, gates and rounding")

    def _time(self, owner, name, part):
        function = getattr(owner, name)

        def timed(*arguments):
            start = self._clock()
            result = function(*arguments)
            self._seconds[part] += self._clock() - start
            return result

        setattr(owner, name, timed)

    def __str__(self):
        parts = self._seconds.copy()
        whole = parts.pop("all")
        parts["the rest"] = whole - parts.total()
        return ", ".join(f"{part} {seconds / whole:.0%}" for part, seconds in parts.most_common())
