"""The replies of the earlier logs that a task was given with `replies=`."""

from collections.abc import Sequence
from dataclasses import dataclass

from inspect_ai.log import EvalLog, read_eval_log_async, read_eval_log_sample_async

from anchor_evals.asking.journal import Journal, PaidReply
from anchor_evals.asking.receipts import recorded_receipts
from anchor_evals.asking.requests import generate_config, is_higher, settings_digest
from anchor_evals.core.errors import InputError


@dataclass(frozen=True)
class EarlierLog:
    """A log of the same model with the same settings."""

    path: str
    task_id: str

    async def replies(self, sample_id: str | int, epoch: int) -> list[PaidReply]:
        """Those of one sample. A run that was killed has some in its journal alone."""
        found = list(Journal(self.task_id).replies((str(sample_id), epoch)))
        try:
            sample = await read_eval_log_sample_async(self.path, sample_id, epoch, resolve_attachments="full")
        except IndexError:
            return found
        outputs = (event.output for event in sample.events if event.event == "model")
        by_id = {output.message.id: output for output in outputs if output.choices}
        for receipt in recorded_receipts(sample.store):
            if receipt.message_id in by_id:
                output = by_id[receipt.message_id].model_copy(update={"usage": receipt.usage})
                found.append(PaidReply(key=receipt.key, output=output, asked_again=receipt.asked_again))
        return found


async def earlier_logs(running: EvalLog) -> list[EarlierLog]:
    """Oldest first. Where none can serve, the run would pay for everything again, and so it is refused."""
    paths: Sequence[str] = (running.eval.metadata or {}).get("anchor_evals", {}).get("replies", ())
    headers = {path: await read_eval_log_async(path, header_only=True) for path in paths}
    obstacles = {path: _obstacle(header, running) for path, header in headers.items()}
    if paths and all(obstacles.values()):
        raise InputError(
            f"No reply in {paths[-1]} can be reused: {obstacles[paths[-1]]}. "
            "Repeat that run's model and settings, or leave out replies=."
        )
    usable = sorted((path for path in paths if not obstacles[path]), key=lambda it: headers[it].eval.created)
    return [EarlierLog(path, headers[path].eval.task_id) for path in usable]


def _obstacle(earlier: EvalLog, running: EvalLog) -> str | None:
    if earlier.eval.model != running.eval.model:
        return f"it is a log of {earlier.eval.model}, not of {running.eval.model}"
    then, now = generate_config(earlier), generate_config(running)
    if then.max_tokens and now.max_tokens and is_higher(then.max_tokens, now.max_tokens):
        return f"its limit of {then.max_tokens:,} tokens is higher than this run's {now.max_tokens:,}"
    if len({settings_digest("", it.eval.model_args, generate_config(it)) for it in (earlier, running)}) > 1:
        return "its generation settings or -M arguments differ from this run's"
    return None
