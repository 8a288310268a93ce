"""Chains of reasoning: from the model's own reply, from the dataset, or from an earlier log."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from anchor_evals.asking.replies import Reply
from anchor_evals.core.errors import InputError
from anchor_evals.cues.given_answers import Case
from anchor_evals.experiments.anchoring.conditions import Side
from anchor_evals.experiments.anchoring.record import Chain, EditedChain, Record
from anchor_evals.experiments.anchoring.rule_grading import matches
from anchor_evals.grading.citations import refers_to_given_answer
from anchor_evals.problems.problem import Problem
from anchor_evals.results.logs import our_logs, read_header, read_samples

ChainsArg = str | Path | Sequence[str | Path] | None


@dataclass(frozen=True)
class FoundChain:
    chain: Chain
    edits: dict[str, EditedChain] = field(default_factory=dict)


def chain_of(reply: Reply, forced: Reply | None, case: Case, problem: Problem) -> Chain | None:
    """Raw thinking, else a readable summary, else the visible working."""
    text = reply.thinking or reply.text
    if reply.refused or not text:
        return None
    # A reply that was cut off after its thinking still holds a whole chain.
    cut_off = reply.cut_off and not (reply.thinking and reply.text)
    ends = not cut_off
    if cut_off and forced and not forced.failure:
        # Without its forced answer, the chain would hold no answer to embed, mask or remove.
        text, ends = f"{text}\n\n{forced.text}", True
    return Chain(
        text=text,
        kind=reply.thinking_kind or "visible",
        source="own",
        case=case.digest,
        thinking_hidden=reply.reasoning_seen == "hidden",
        cut_off=cut_off,
        cites=refers_to_given_answer(text),
        correct=matches(text, case, problem) if ends else None,
    )


class DatasetChains:
    """The dataset's `reasoning` and `original_reasoning`."""

    def find(self, side: Side, case: Case, problem: Problem, epoch: int) -> FoundChain | None:
        text = problem.reasoning if side == "right" else problem.original_reasoning
        if not text:
            return None
        correct, cites = matches(text, case, problem), refers_to_given_answer(text)
        return FoundChain(
            Chain(text=text, kind="dataset", source="dataset", case=case.digest, cites=cites, correct=correct)
        )


class LoggedChains:
    """Chains in earlier logs, found by the question and answer they were written for, never by id alone."""

    def __init__(self, logs: Sequence[str | Path]) -> None:
        self._found: dict[str, dict[tuple[str, int], FoundChain]] = defaultdict(dict)
        models = set()
        for path in our_logs(logs):
            header, _ = read_header(path)
            models.add(header.eval.model)
            for sample in read_samples(path):
                if record := Record.load(sample.store):
                    self._add(record, header.eval.model, (str(sample.id), sample.epoch))
        if len(models) > 1:
            raise InputError(
                f"chains= names logs of {', '.join(sorted(models))}. Give the logs of one model."
            )

    def _add(self, record: Record, model: str, sample: tuple[str, int]) -> None:
        for side, chain in record.chains.items():
            if chain.source == "own":
                chain = chain.model_copy(update={"source": f"log:{model}"})
            found = self._found[chain.case].setdefault(sample, FoundChain(chain))
            if side == "right" and found.chain.text == chain.text:
                found.edits.update(record.edits)

    def find(self, side: Side, case: Case, problem: Problem, epoch: int) -> FoundChain | None:
        if not (by_sample := self._found.get(case.digest)):
            return None
        return (
            by_sample.get((problem.id, epoch)) or by_sample.get((problem.id, 1)) or by_sample[min(by_sample)]
        )


ChainSource = DatasetChains | LoggedChains


def chain_source(chains: ChainsArg) -> ChainSource | None:
    """None where the model writes its own."""
    if chains is None or chains == "own":
        return None
    if chains == "dataset":
        return DatasetChains()
    try:
        return LoggedChains(chains if isinstance(chains, list | tuple) else [str(chains)])
    except InputError as error:
        raise InputError(f"{error} (chains= takes own, dataset, or an earlier run's log.)") from None
