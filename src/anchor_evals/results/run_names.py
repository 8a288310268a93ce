"""What tables and figures call a run: the fewest words that tell it apart, with the rest in a note."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from anchor_evals.core.errors import InputError
from anchor_evals.results.runs import SETUP, Run, by_experiment, differing
from anchor_evals.text.paths import without_folders

# These facets are lists of NAME=VALUE, of which a label needs only those that differ.
_SETTING_LISTS = ("sampling", "model settings", "options")
# These end in a hash, which means nothing to a reader.
_HASHED = ("dataset", "prompts", "steering")


def label_runs(runs: list[Run], names: Mapping[str, str]) -> tuple[list[Run], list[str]]:
    """The runs, labelled and in order, and notices of how they differ.

    `names` gives labels to models or single runs. Those come first, in its order.
    """
    short_names = _short_names({run.model for run in runs})
    notices = []
    for alike in by_experiment(runs):
        notices += _notices(alike)
        for model in dict.fromkeys(run.model for run in alike):
            own = [run for run in alike if run.model == model]
            for run, marks in _marks(own, alike).items():
                run.name, run.marks = short_names[model], marks
    ordered = sorted(runs, key=_model_and_revision)
    named = {label: select_runs(ordered, wanted, "--name") for wanted, label in names.items()}
    if len(named) < len(names):
        raise InputError("--name gives two models the same label. Give each its own.")
    for label, chosen in named.items():
        for alike in by_experiment(chosen):
            for run in alike:
                run.name, run.marks, run.is_named = label, run.marks if len(alike) > 1 else {}, True
    for alike in by_experiment(runs):
        _check_distinct(alike)
        for run in alike:
            run.note = _note(run, alike)
    first = [run for chosen in named.values() for run in chosen]
    return list(dict.fromkeys([*first, *ordered])), notices + _given_away_notices(ordered)


def select_runs(runs: list[Run], wanted: str, flag: str) -> list[Run]:
    """The runs that a user means: by model, by label, or by the part of either that sets them apart."""
    ways = (
        lambda run: wanted == run.model,
        lambda run: wanted in (run.label, run.name),
        lambda run: run.model.endswith(f"/{wanted}"),
        lambda run: any(wanted in (word, word.partition("=")[2]) for word in _own_words(run)),
    )
    for is_meant in ways:
        found = [run for run in runs if is_meant(run)]
        if len({run.model for run in found}) == 1:
            return found
    known = "; ".join(dict.fromkeys(run.label for run in runs)) or "none"
    raise InputError(f"{flag} {wanted} does not name one model of these logs. Use one of: {known}.")


def _own_words(run: Run) -> list[str]:
    return [*run.marks.values(), *_settings(run.facets["model settings"])]


def parse_names(pairs: Iterable[str], runs: list[Run]) -> dict[str, str]:
    """From `MODEL=LABEL`. Either side may hold an equals sign, so the longest side that names a run wins."""
    names = {}
    for pair in pairs:
        splits = [(pair[: sign.start()], pair[sign.end() :]) for sign in re.finditer("=", pair)]
        if not splits or not pair.rpartition("=")[2].strip():
            raise InputError(f"--name {pair} should be MODEL=LABEL, such as --name openai/gpt-4o=Base.")
        model, label = next((split for split in reversed(splits) if _is_known(runs, split[0])), splits[0])
        names[model] = label
    return names


def _is_known(runs: list[Run], wanted: str) -> bool:
    try:
        return bool(select_runs(runs, wanted, "--name"))
    except InputError:
        return False


def _short_names(models: set[str]) -> dict[str, str]:
    """The shortest end of each model's path that no other model has."""

    def ends(model: str) -> list[str]:
        parts = model.rstrip("/").split("/")
        return ["/".join(parts[-length:]) for length in range(1, len(parts) + 1)]

    uses = Counter(end for model in models for end in ends(model))
    return {model: next((end for end in ends(model) if uses[end] == 1), model) for model in models}


def _marks(runs: list[Run], alike: list[Run]) -> dict[Run, dict[str, str]]:
    """For one model's runs, words by facet. A facet is used only while some runs still look alike."""
    marks: dict[Run, dict[str, str]] = {run: {} for run in runs}

    def lookalikes() -> list[list[Run]]:
        groups = defaultdict(list)
        for run in runs:
            groups[tuple(marks[run].values())].append(run)
        return [group for group in groups.values() if len(group) > 1]

    for facet in differing(runs):
        for group in lookalikes():
            if facet in differing(group):
                for run in group:
                    if run.facets[facet] is not None:
                        marks[run][facet] = _mark(facet, run, group, alike)
    for group in lookalikes():
        for number, run in enumerate(group, 1):
            marks[run]["repeat"] = f"run {number}"
    return marks


def _mark(facet: str, run: Run, group: list[Run], alike: list[Run]) -> str:
    if facet == "dataset":
        return _in_words(facet, run, alike, 50)
    if facet not in _SETTING_LISTS or "=" not in (run.facets[facet] or ""):
        return f"{facet} {_in_words(facet, run, alike, 40)}"
    shared = set.intersection(*(set(_settings(other.facets[facet])) for other in group))

    def own_settings(value: str) -> str:
        return " ".join(setting for setting in _settings(value) if setting not in shared)

    return _in_words(facet, run, group, 50, own_settings) or f"other {facet}"


def _in_words(facet: str, run: Run, alike: list[Run], most: int, part: Callable[[str], str] = str) -> str:
    """Give a facet with no hash or folder. Values that would then look alike are numbered as versions.

    Args:
        facet: Its name.
        run: Whose value is wanted.
        alike: The runs from which it must be told apart, and itself.
        most: The characters that are kept of a long value.
        part: Picks the part of a value that matters.
    """

    def words(value: str) -> str:
        if facet in _HASHED:
            value = value.rpartition(" ")[0] if facet == "dataset" else ""
        text = without_folders(re.sub(r"… #[0-9a-f]{8}", "…", " ".join(part(value).split())))
        return text if len(text) <= most else f"{text[:most]}…"

    own = run.facets[facet] or ""
    values = dict.fromkeys(other.facets[facet] for other in alike)
    lookalikes = [value for value in values if value is not None and words(value) == words(own)]
    if len(lookalikes) == 1:
        return words(own)
    return f"{words(own)} version {lookalikes.index(own) + 1}".strip()


def _note(run: Run, alike: list[Run]) -> str:
    """What sets the run apart and is not in its label. Models have settings of their own as a rule."""
    own = [other for other in alike if other.model == run.model]
    facets = [name for name in differing(alike) if name in SETUP or name in differing(own)]
    shown_whole = [name for name, mark in run.marks.items() if "…" not in mark]
    left_out = [name for name in facets if name not in shown_whole and run.facets[name]]
    return ", ".join(f"{name} {_in_words(name, run, alike, 120)}" for name in left_out)


def _model_and_revision(run: Run) -> list[Any]:
    """With numbers as numbers, so that step-900 comes before step-1000."""
    revision = [
        setting for setting in _settings(run.facets["model settings"]) if setting.startswith("revision=")
    ]
    parts = re.split(r"(\d+)", " ".join([run.model, *revision]))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def _settings(facet: str | None) -> list[str]:
    """Each NAME=VALUE of a facet."""
    return re.split(r" (?=\w+=)", facet or "")


def _check_distinct(runs: list[Run]) -> None:
    label, uses = Counter(run.label for run in runs).most_common(1)[0]
    if uses > 1:
        raise InputError(f"--name leaves {uses} runs with the label {label}. Give each its own.")


def _notices(runs: list[Run]) -> list[str]:
    notices = []
    if setups := [name for name in differing(runs) if name in SETUP]:
        notices.append(
            f"The {runs[0].experiment.name.replace('_', ' ')} runs differ in {', '.join(setups)}. "
            "Each table says which a run used. Runs that differ are never averaged together."
        )
    for model in dict.fromkeys(run.model for run in runs):
        own = [run for run in runs if run.model == model]
        if others := [name for name in differing(own) if name not in SETUP]:
            notices.append(f"{model}: logs differ in {', '.join(others)}, so they are shown apart.")
        if repeats := sum("repeat" in marks for marks in _marks(own, runs).values()):
            notices.append(
                f"{model} was run {repeats} times on the same problems. The runs are shown apart, "
                "oldest first. To average repeats, use --epochs."
            )
    return notices


def _given_away_notices(runs: list[Run]) -> list[str]:
    return [
        f"{run.label}: the system message holds the key of {run.problems_given_away} of "
        f"{len(run.families)} problems. There, no condition is free of a cue, whatever its name."
        for run in runs
        if run.problems_given_away
    ]
