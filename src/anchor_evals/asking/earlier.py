"""The replies of the earlier logs that a task was given with `replies=`."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from itertools import product
from logging import getLogger

from inspect_ai.log import EvalLog, read_eval_log_async, read_eval_log_sample_async
from inspect_ai.model import ModelOutput, get_model

from anchor_evals.asking.journal import Journal, PaidReply
from anchor_evals.asking.ledger import EarlierReplies, could_have_come
from anchor_evals.asking.receipts import recorded_receipts
from anchor_evals.asking.replies import Reply
from anchor_evals.asking.requests import address_of, generate_config, is_higher, server_name, settings_digest
from anchor_evals.asking.wire import CallFacts
from anchor_evals.core.errors import InputError

logger = getLogger(__name__)

_REPEAT_IT = "Repeat that run's model and settings, or leave out replies=."


@dataclass(frozen=True)
class EarlierLog:
    """A log that `replies=` names, or that of the retry which finished one."""

    path: str
    header: EvalLog
    same_model: bool
    """The user says that its servers' addresses do not matter."""

    async def replies(self, sample_id: str | int, epoch: int) -> list[PaidReply]:
        """Those of one sample. A run that was killed has some in its journal alone."""
        found = list(Journal(self.header.eval.task_id).replies((str(sample_id), epoch)))
        try:
            sample = await read_eval_log_sample_async(self.path, sample_id, epoch, resolve_attachments="full")
        except IndexError:
            return found
        outputs = (event.output for event in sample.events if event.event == "model")
        by_id = {output.message.id: output for output in outputs if output.choices}
        for receipt in recorded_receipts(sample.store):
            if receipt.message_id in by_id:
                output = by_id[receipt.message_id].model_copy(update={"usage": receipt.usage})
                found.append(
                    PaidReply(
                        key=receipt.key, output=output, role=receipt.role, asked_again=receipt.asked_again
                    )
                )
        return found

    async def outputs_under_test(self) -> AsyncIterator[ModelOutput]:
        """Every reply of the model under test."""
        epochs = range(1, (self.header.eval.config.epochs or 1) + 1)
        for sample_id, epoch in product(self.header.eval.dataset.sample_ids or (), epochs):
            for reply in await self.replies(sample_id, epoch):
                if reply.role == "model":
                    yield reply.output


async def earlier_replies(logs: Sequence[EarlierLog], sample_id: str | int, epoch: int) -> EarlierReplies:
    """What the logs hold for one sample."""
    found = EarlierReplies()
    for log in logs:
        for reply in await log.replies(sample_id, epoch):
            if log.same_model:
                CallFacts.of(reply.output).model_copy(update={"server": None}).note_on(reply.output)
            # What the model under test failed to say is a result. What a role failed to say is a fault.
            is_failure = reply.role not in ("model", None) and Reply.of([], reply.output).failure
            (found.failed if is_failure else found.usable).append(reply)
    return found


async def earlier_logs(running: EvalLog) -> list[EarlierLog]:
    """Oldest first. Where none can serve, the run would pay for everything again, and so it is refused."""
    usable, refusal = [], None
    for log in await _named_logs(running):
        first = await anext(log.outputs_under_test(), None)
        if first is None:
            continue  # Such as the log of a top-up that was itself refused.
        obstacle = (
            _other_settings(log.header, running)
            or _other_server(log, first)
            or await _biased_redraw(log, first, running)
        )
        if obstacle:
            refusal = f"No reply in {log.path} can be reused: {obstacle}"
        else:
            usable.append(log)
    if refusal and not usable:
        raise InputError(refusal)
    return usable


async def _named_logs(running: EvalLog) -> list[EarlierLog]:
    info = (running.eval.metadata or {}).get("anchor_evals", {})
    headers = {path: await read_eval_log_async(path, header_only=True) for path in info.get("replies", ())}
    finished = {header.eval.task_id for header in headers.values() if _is_complete(header)}
    for path, header in list(headers.items()):
        journal = Journal(header.eval.task_id)
        if header.eval.task_id not in finished and (retry := journal.forwarded_to()):
            try:
                headers[retry] = await read_eval_log_async(retry, header_only=True)
            except OSError:
                raise InputError(
                    f"A retry finished {path}, but its log is no longer at {retry}. Add that log to "
                    f"replies=. To pay for its replies again, delete {journal.forwarding}."
                ) from None
    logs = [EarlierLog(path, header, info.get("same_model", False)) for path, header in headers.items()]
    return sorted(logs, key=lambda log: log.header.eval.created)


def _is_complete(header: EvalLog) -> bool:
    results = header.results
    return header.status == "success" and bool(results and results.completed_samples >= results.total_samples)


def _other_settings(earlier: EvalLog, running: EvalLog) -> str | None:
    if earlier.eval.model != running.eval.model:
        return f"it is a log of {earlier.eval.model}, not of {running.eval.model}. {_REPEAT_IT}"
    then, now = generate_config(earlier), generate_config(running)
    if then.max_tokens and now.max_tokens and is_higher(then.max_tokens, now.max_tokens):
        limits = f"its limit of {then.max_tokens:,} tokens is higher than this run's {now.max_tokens:,}"
        return f"{limits}. {_REPEAT_IT}"
    if settings_digest("", earlier.eval.model_args, then) != settings_digest(
        "", running.eval.model_args, now
    ):
        return f"its generation settings or -M arguments differ from this run's. {_REPEAT_IT}"
    return None


def _other_server(log: EarlierLog, output: ModelOutput) -> str | None:
    """One name can stand for other weights on another server."""
    facts, now = CallFacts.of(output), server_name(address_of(get_model()))
    if log.same_model or not facts.remote:
        return None
    then = facts.server or server_name(log.header.eval.model_base_url)
    if then is None and now is not None:
        logger.warning(f"{log.path} does not say which server answered. It is taken to be this run's, {now}.")
    if then in (None, now):
        return None
    return (
        f"its replies came from the server {then}, and this run's would come from {now or 'one of its own'}. "
        "If both serve the very same model, add -T same_model=true. If not, leave out replies=."
    )


async def _biased_redraw(log: EarlierLog, first: ModelOutput, running: EvalLog) -> str | None:
    """To draw long replies again, and keep the short ones, is fair only where a reply is never by chance."""
    then, now = generate_config(log.header), generate_config(running).max_tokens
    sent = CallFacts.of(first).temperature
    if then.max_tokens == now or (then.temperature if sent is None else sent) == 0:
        return None
    async for output in log.outputs_under_test():
        has_own_limit = then.max_tokens not in (None, CallFacts.of(output).max_tokens)
        if has_own_limit or could_have_come(output, now) or Reply.of([], output).broken_off:
            continue
        same_limit = f"--max-tokens {then.max_tokens}" if then.max_tokens else "no --max-tokens"
        return (
            "they were not drawn at temperature 0, and under this token limit only the longest would be "
            "drawn again, which would bias every figure towards short replies. For this limit, leave out "
            f"replies= and run afresh. To add problems, conditions or epochs, top up with {same_limit}."
        )
    return None
