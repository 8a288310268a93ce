"""Labels follow a reply into every log that holds it: copies of its run, retries and top-ups."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from inspect_ai.log import EvalSample

from anchor_evals.asking.final_answers import follow_up_key
from anchor_evals.asking.requests import digest
from anchor_evals.core.errors import InputError
from anchor_evals.problems.problem import Problem
from anchor_evals.results.labels import LabelRecords, add_record
from anchor_evals.results.logs import Log, read_header, read_samples
from anchor_evals.results.run_info import RunInfo
from anchor_evals.results.samples import AskedSample


def reply_hash(sample: AskedSample, epoch: int, branch: str) -> str:
    """Name a reply. The name changes with anything that a label of it could depend on."""
    problem, reply = sample.problem, sample.replies[branch]
    forced = sample.replies.get(follow_up_key(branch))
    asked = [problem.id, problem.question, problem.answer, [turn.content for turn in reply.prompt]]
    return digest(asked, epoch, branch, reply.thinking, reply.text, forced.text if forced else None)


class LabelPool:
    """What some logs keep beside their replies."""

    def __init__(self, logs: Iterable[Log] = ()) -> None:
        self._by_reply: LabelRecords = {}
        for log in logs:
            # Whoever reads the log's own rows reports that it is damaged.
            with suppress(InputError):
                self._add(log)

    def _add(self, log: Log) -> None:
        _, info = read_header(log)
        for logged in read_samples(log):
            sample = pooled_sample(info, logged, None)
            for branch in sample.verdicts.records.keys() & sample.replies.keys():
                reply = reply_hash(sample, logged.epoch, branch)
                for judgement, record in sample.verdicts.records[branch].items():
                    add_record(self._by_reply, reply, judgement, record)

    def records_for(self, sample: AskedSample, epoch: int) -> LabelRecords:
        """Give the records of those of a sample's replies that the logs hold too."""
        records: LabelRecords = {}
        if self._by_reply:
            for branch in sample.replies:
                if found := self._by_reply.get(reply_hash(sample, epoch, branch)):
                    records[branch] = found
        return records


def pooled_sample(info: RunInfo, logged: EvalSample, pool: LabelPool | None) -> AskedSample:
    """Read a logged sample, with any labels that other logs have for its replies."""
    problem = Problem.model_validate(logged.metadata["problem"])
    sample = info.sample(problem, logged.epoch, logged.store, logged.scores)
    return sample.with_labels(pool.records_for(sample, logged.epoch)) if pool else sample


def pools_of(logs: Sequence[Log]) -> dict[str, LabelPool]:
    """Give a pool for each task id. Only logs that share replies with another are read."""
    families: list[tuple[set[str], list[Log]]] = []
    for log in logs:
        try:
            header, info = read_header(log)
        except InputError:
            continue
        task_ids, members = {header.eval.task_id, *info.tops_up}, [log]
        for family in [family for family in families if family[0] & task_ids]:
            families.remove(family)
            task_ids, members = task_ids | family[0], family[1] + members
        families.append((task_ids, members))
    pools: dict[str, LabelPool] = {}
    for task_ids, members in families:
        pools |= dict.fromkeys(task_ids, LabelPool(members if len(members) > 1 else ()))
    return pools
