"""The part of `anchor-evals data` that says what a run will cost."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from anchor_evals.asking.guesses import ExpectedCall, Guesses
from anchor_evals.asking.receipts import ROLES
from anchor_evals.core.errors import InputError
from anchor_evals.problems.problem import Problem
from anchor_evals.results.experiment import Experiment
from anchor_evals.results.spending import HEADINGS, MEASURES, Spent, dollars

BATCH_NOTE = (
    "--batch does not reach a bound grader or editor. "
    "To batch one too: --model-role 'grader={model: NAME, batch: true}'"
)


class Price(NamedTuple):
    """Dollars for a million tokens."""

    input: float
    output: float


def parse_prices(options: Sequence[str]) -> dict[str, Price]:
    """From `ROLE=INPUT/OUTPUT`. As in a run, the editor is the grader unless it is named."""
    prices = {}
    for option in options:
        role, _, amounts = option.partition("=")
        try:
            price = Price(*map(float, amounts.split("/")))
        except (TypeError, ValueError):
            price = None
        if role not in ROLES or price is None or not all(0 <= amount < math.inf for amount in price):
            raise InputError(
                f"--price {option} cannot be read. Give a role ({', '.join(ROLES)}) and the dollars for a "
                "million tokens in and out, such as --price model=2.5/10"
            )
        prices[role] = price
    return ({"editor": prices["grader"]} if "grader" in prices else {}) | prices


def guessed_bill(
    experiments: Sequence[Experiment],
    problems: Sequence[Problem],
    arguments: Mapping[str, Any],
    guesses: Guesses,
    prices: Mapping[str, Price],
) -> Iterator[str]:
    """Give the cost of each of these experiments that can run on the problems."""
    yield f"One epoch with a grader, from guesses: {guesses}"
    bills = {
        experiment.task: _totals(experiment.expected_calls(problems, arguments, guesses))
        for experiment in experiments
    }
    yield from _table(bills, prices)
    if not any(bills.values()):
        yield "  Nothing can be guessed for this task."
    yield "  Change the guess with --reply-tokens. Better, run five problems and pass --pilot LOG."


def pilot_bills(problems: Sequence[Problem], source: str, prices: Mapping[str, Price]) -> Iterator[str]:
    """For each pilot's task, with its conditions and settings."""
    from anchor_evals.results.pilots import read_pilots  # It brings pandas and SciPy.

    for pilot in read_pilots(source):
        yield (
            f"One epoch of {len(problems):,} problems, from a pilot of {pilot.rows['id'].nunique():,} "
            f"with {pilot.model}: {' '.join(pilot.info.conditions)}"
        )
        yield from _table({pilot.task: pilot.scaled_to(problems)}, prices)
        yield from (f"  {caution}" for caution in pilot.cautions(problems))


def _totals(calls: Iterable[ExpectedCall]) -> dict[str, Spent]:
    by_role: dict[str, list[ExpectedCall]] = {role: [] for role in ROLES}
    for call in calls:
        by_role[call.role].append(call)
    return {
        role: {
            "calls": len(own),
            "input_tokens": sum(call.input_tokens for call in own),
            "output_tokens": sum(call.output_tokens for call in own),
            "cost": None,
        }
        for role, own in by_role.items()
        if own
    }


def _table(bills: Mapping[str, Mapping[str, Spent]], prices: Mapping[str, Price]) -> Iterator[str]:
    lines = [["Task", "Role", *HEADINGS]]
    for task, by_role in bills.items():
        priced = {role: _priced(spent, prices.get(role)) for role, spent in by_role.items()}
        if len(priced) > 1:
            priced["all"] = {name: _sum([bill[name] for bill in priced.values()]) for name in MEASURES}
        lines += [[task.rpartition("/")[2], role, *_cells(spent)] for role, spent in priced.items()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(line, "<<>>>>", widths, strict=True)
        yield "  " + "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells)
    if any(line[-1] == "?" for line in lines):
        yield "  For money, give dollars a million tokens in and out: --price model=2.5/10 --price grader=1/4"


def _priced(spent: Spent, price: Price | None) -> Spent:
    tokens_in, tokens_out = spent["input_tokens"], spent["output_tokens"]
    if price is None or tokens_in is None or tokens_out is None:
        return spent
    return spent | {"cost": (tokens_in * price.input + tokens_out * price.output) / 1e6}


def _sum(amounts: Sequence[float | None]) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if len(known) == len(amounts) else None


def _cells(spent: Spent) -> list[str]:
    *counts, cost = (spent[name] for name in MEASURES)
    return [
        *("?" if count is None else f"{count:,.0f}" for count in counts),
        "?" if cost is None else dollars(cost),
    ]
