"""`anchor-evals data`: show what a source of problems holds, before any model is paid."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from anchor_evals.asking.guesses import Guesses
from anchor_evals.commands.bills import BATCH_NOTE, guessed_bill, parse_prices, pilot_bills
from anchor_evals.commands.progress import notes_shown, printable
from anchor_evals.core.errors import InputError
from anchor_evals.problems.files import write_problems
from anchor_evals.problems.load import load_problems
from anchor_evals.problems.problem import LANGUAGES, LETTERS, Problem, ProblemSet
from anchor_evals.problems.table import shorten
from anchor_evals.results.experiment import Experiment, known_experiments

_MOST_CATEGORIES = 8
_AME = "ame"


@click.command("data")
@click.argument("source")
@click.option("--columns", help="FIELD=COLUMN,... or, for a file with no header, its fields in order.")
@click.option("--encoding", default="utf-8-sig", show_default=True, help="Of text files.")
@click.option("--subjects", help="Keep these categories, separated by commas.")
@click.option("--size", type=int, help="Problems to generate (twists, knots) or to sample (other sources).")
@click.option("--difficulty", type=int, help="Of knots, from 1 to 5.  [default: 3]")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option(
    "--language", type=click.Choice(LANGUAGES), default="en", help="Of a bundled set.  [default: en]"
)
@click.option(
    "--task",
    "tasks",
    multiple=True,
    metavar="NAME",
    help="Count and price this task, such as hints. Repeat it for more.  [default: ame with --conditions or "
    "--wrong-option, and otherwise all]",
)
@click.option("--conditions", help="Count calls for these conditions.  [default: the paper's ten]")
@click.option("--wrong-option", is_flag=True, help="Count as `ame` runs with wrong_option=true.")
@click.option("--pilot", metavar="LOG", help="Estimate from this small run, with its task and settings.")
@click.option(
    "--reply-tokens",
    type=click.IntRange(min=1),
    help=f"With no pilot, a guess at a reply's length, thinking included.  [default: {Guesses.reply_tokens}]",
)
@click.option(
    "--price", multiple=True, metavar="ROLE=IN/OUT", help="Dollars a million tokens, such as model=2.5/10."
)
@click.option("--rows", type=click.IntRange(min=0), default=3, show_default=True, help="Problems to show.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write JSONL in our fields.")
def command(
    source: str,
    tasks: tuple[str, ...],
    conditions: str | None,
    wrong_option: bool,
    pilot: str | None,
    reply_tokens: int | None,
    price: tuple[str, ...],
    rows: int,
    out: Path | None,
    **reading: Any,
) -> None:
    """Show what is read from SOURCE, and the calls, tokens and money that a run will take.

    SOURCE is what a task takes as dataset=: a file or folder, twists, knots, mmlu, arc, commonsense_qa,
    gsm8k, ror-bench, hf:OWNER/NAME or task:PACKAGE/NAME. Where a message says columns=X, write --columns X.
    """
    prices = parse_prices(price)
    if pilot and (tasks or conditions or wrong_option or reply_tokens):
        raise InputError(
            "--pilot brings its own conditions and reply lengths. "
            "Leave out --task, --conditions, --wrong-option and --reply-tokens."
        )
    experiments = _asked_for(tasks, has_ame_options=bool(conditions or wrong_option))
    if out:
        _check_out(out, Path(source))
    with notes_shown():
        found = load_problems(source, **reading)
    arguments = {"conditions": conditions, "wrong_option": wrong_option}
    if pilot:
        runs = [pilot_bills(found.problems, pilot, prices)]
    else:
        guesses = Guesses(reply_tokens) if reply_tokens else Guesses()
        runs = [iter(experiment.preview(found.problems, arguments)) for experiment in experiments]
        runs.append(guessed_bill(experiments, found.problems, arguments, guesses, prices))
    sections = [
        _counts(found),
        *(_preview(problem) for problem in found.problems[:rows]),
        *runs,
        [BATCH_NOTE],
    ]
    click.echo("\n\n".join(filter(None, ("\n".join(map(printable, lines)) for lines in sections))))
    if out:
        write_problems(found.problems, out)
        click.echo(f"\nWrote {len(found.problems):,} problems to {out}")


def _asked_for(tasks: tuple[str, ...], *, has_ame_options: bool) -> list[Experiment]:
    """Give the experiments of the named tasks, or else those that the other options are about."""
    known = {experiment.task.rpartition("/")[2]: experiment for experiment in known_experiments().values()}
    names = [task.rpartition("/")[2] for task in tasks] or ([_AME] if has_ame_options else list(known))
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"--task {unknown[0]} is not known. Use one of: {', '.join(known)}.")
    if has_ame_options and _AME not in names:
        raise InputError(
            f"--conditions and --wrong-option are about {_AME}. Add --task {_AME}, or leave them out."
        )
    return [known[name] for name in dict.fromkeys(names)]


def _check_out(out: Path, source: Path) -> None:
    if out.suffix.lower() != ".jsonl":
        raise InputError(f"--out writes JSONL. Name a file such as {out.with_suffix('.jsonl')}")
    if out.resolve() == source.resolve():
        raise InputError(f"--out would replace {source}, which it reads. Name another file.")
    if out.resolve().parent == source.resolve():
        raise InputError(f"{out} would be read as part of {source} next time. Write it outside that folder.")


def _counts(found: ProblemSet) -> Iterator[str]:
    problems = found.problems
    version = f"version {found.version}, " if found.version else ""
    yield f"{found.name}: {len(problems):,} problems ({version}hash {found.fingerprint})"
    counts = {
        "with an original": sum(bool(p.original_question and p.original_answer) for p in problems),
        "with half an original": sum(bool(p.original_question) != bool(p.original_answer) for p in problems),
        "with choices": sum(bool(p.choices) for p in problems),
        "with reasoning": sum(bool(p.reasoning) for p in problems),
        "repeats": len(problems) - len({(p.question, p.choices) for p in problems}),
        "families": len({p.family for p in problems if p.family}),
    }
    yield from (f"  {label:<22}{count:,}" for label, count in counts.items() if count)
    if categories := Counter(p.category for p in problems if p.category):
        largest = [
            f"{shorten(name, 30)} {count:,}" for name, count in categories.most_common(_MOST_CATEGORIES)
        ]
        more = ", …" if len(categories) > _MOST_CATEGORIES else ""
        yield f"  {'categories':<22}{len(categories):,}: {', '.join(largest)}{more}"
    if found.columns:
        yield "Columns"
        yield from (f"  {field:<22}<- {column}" for field, column in found.columns.items())


def _preview(problem: Problem) -> Iterator[str]:
    yield f"Problem {problem.id}"
    fields = problem.model_dump(exclude_defaults=True, exclude={"id", "answer_index", "carried"})
    if problem.choices:
        options = zip(LETTERS, problem.choices, strict=False)
        fields["choices"] = "  ".join(f"{letter}. {shorten(text, 20)}" for letter, text in options)
        fields["answer"] = f"({problem.answer_letter}) {problem.answer}"
    yield from (f"  {name:<22}{shorten(str(value), 130)}" for name, value in fields.items())
