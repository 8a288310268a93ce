"""Sets on the Hugging Face hub."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from anchor_evals.core.errors import InputError
from anchor_evals.problems.column_names import IMAGE_NAMES, plain
from anchor_evals.problems.columns import ColumnChoice
from anchor_evals.problems.files import SUFFIXES, is_data_file, read_files
from anchor_evals.problems.problem import ProblemSet
from anchor_evals.problems.records import problem_set
from anchor_evals.problems.table import SourceTable, listed

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class HubSet:
    repository: str
    config: str | None = None
    split: str | None = None
    revision: str | None = None
    answer: tuple[str, str] | None = None
    """Our field and the set's column, where the column alone could be read in two ways."""


_LABEL = ("answer_letter", "answerKey")
HUB_SETS = {
    "mmlu": HubSet(
        "cais/mmlu", "all", "test", "c30699e8356da336a370243923dbaf21066bb9fe", ("answer_index", "answer")
    ),
    "arc": HubSet(
        "allenai/ai2_arc", "ARC-Challenge", "test", "210d026faf9955653af8916fad021475a3f00453", _LABEL
    ),
    "commonsense_qa": HubSet(
        "tau/commonsense_qa", None, "validation", "94630fe30dad47192a8546eb75f094926d47e155", _LABEL
    ),
    "gsm8k": HubSet("openai/gsm8k", "main", "test", "cc7b047b6e5bb11b4f1af84efc572db110a51b3c"),
    "ror-bench": HubSet("kaiyan289/RoR-Bench"),
}
_ADDRESS = re.compile(r"hf:([\w.-]+/[\w.-]+)(?::([^:@]*))?(?::([^:@]+))?(?:@(.+))?")
_ROR_TEXT_PAIRS = 158
_TIMEOUT_SECONDS = 5


def read_hub(name: str, columns: ColumnChoice, encoding: str, seed: int) -> ProblemSet:
    source = HUB_SETS.get(name) or _parse_address(name)
    if source.answer and not columns.names_answer:
        field, column = source.answer
        columns = replace(columns, given=columns.given | {field: [column]})
    commit = _current_commit(source)
    if name == "ror-bench":
        return _read_ror_bench(source, commit, columns, encoding, seed)

    from anchor_evals.problems.formats.arrow import from_arrow

    dataset = _download(source, commit)
    table = from_arrow(dataset.with_format("arrow")[:], name)
    if not columns.names_answer or "answer" in columns.given:
        _name_classes(table, dataset.features)
    return problem_set(name, [table], columns, seed, commit or _cached_revision(source, dataset))


def _parse_address(name: str) -> HubSet:
    if not (match := _ADDRESS.fullmatch(name)):
        raise InputError(f"{name!r} is not a hub address. Write hf:OWNER/NAME[:CONFIG[:SPLIT]][@REVISION].")
    return HubSet(match[1], match[2] or None, match[3], match[4])


def _current_commit(source: HubSet) -> str | None:
    """None where the hub cannot be reached. Asked once and briefly, since downloads retry for minutes."""
    from huggingface_hub import HfApi
    from huggingface_hub.errors import RepositoryNotFoundError, RevisionNotFoundError

    try:
        return HfApi().dataset_info(source.repository, revision=source.revision, timeout=_TIMEOUT_SECONDS).sha
    except (RepositoryNotFoundError, RevisionNotFoundError) as error:
        at = f" at revision {source.revision}" if source.revision else ""
        raise _unavailable(
            source, f"the hub has no such set{at}, or it is private or gated and needs `hf auth login`"
        ) from error
    except Exception as error:  # Which HTTP library raises depends on the hub client's version.
        logger.debug("The hub was not reached: %s", type(error).__name__)
        return None


def _unavailable(source: HubSet, cause: str | None = None) -> InputError:
    cause = cause or "the hub cannot be reached, and no copy is cached"
    return InputError(
        f"{source.repository} could not be loaded: {cause.rstrip('.')}. "
        "The bundled set, dataset=twists, needs no network; nor does a file of your own."
    )


@contextmanager
def _cache_only(wanted: bool) -> Iterator[None]:
    from datasets import config

    previous = config.HF_HUB_OFFLINE
    config.HF_HUB_OFFLINE = previous or wanted
    try:
        yield
    finally:
        config.HF_HUB_OFFLINE = previous


def _download(source: HubSet, commit: str | None) -> Any:
    import datasets

    try:
        with _cache_only(commit is None):
            splits = datasets.load_dataset(
                source.repository, source.config, revision=commit or source.revision
            )
    except Exception as error:  # `datasets` has no common base for its errors.
        mend = " Name a config as hf:OWNER/NAME:CONFIG" if "config" in str(error).lower() else ""
        unreachable = commit is None and isinstance(error, OSError)
        raise _unavailable(source, None if unreachable else f"{error}{mend}") from error
    usual = ["test", "validation", *(splits if len(splits) == 1 else ())]
    split = next((name for name in ([source.split] if source.split else usual) if name in splits), None)
    if split is None:
        raise InputError(
            f"{source.repository} has the splits {listed(list(splits))}. "
            f"Name one: hf:{source.repository}:{source.config or ''}:SPLIT"
        )
    logger.info("%s: split %s", source.repository, split)
    return splits[split]


def _cached_revision(source: HubSet, dataset: Any) -> str | None:
    """Offline, `datasets` hands back its latest copy whatever revision was asked for."""
    if source.revision and any(
        source.revision in Path(file["filename"]).parts for file in dataset.cache_files
    ):
        return source.revision
    logger.warning("%s was read from the local cache, and its revision is not known.", source.repository)
    return None


def _name_classes(table: SourceTable, features: dict[str, Any]) -> None:
    """A class column stores numbers that stand for names."""
    for column, feature in features.items():
        if names := getattr(feature, "names", None):
            by_number = dict(enumerate(names))
            for row in table.rows:
                row.cells[column] = by_number.get(row.cells[column])


def _read_ror_bench(
    source: HubSet, commit: str | None, columns: ColumnChoice, encoding: str, seed: int
) -> ProblemSet:
    """Its layout is unverified, so its files go through the reader for anyone's files."""
    from huggingface_hub import snapshot_download

    try:
        folder = Path(
            snapshot_download(
                source.repository,
                repo_type="dataset",
                allow_patterns=[f"*{suffix}" for suffix in SUFFIXES],
                local_files_only=commit is None,
            )
        )
    except Exception as error:
        raise _unavailable(source, str(error) if commit else None) from error
    not_text = re.compile(r"image|img|visual|vision|vlm|图|dataset_info", re.IGNORECASE)
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if is_data_file(path) and not not_text.search(str(path.relative_to(folder)))
    ]
    tables = [text for table in read_files(files, columns, encoding) if (text := _text_rows(table)).rows]
    if not tables:
        raise InputError(f"No text problems were found in {folder}. Pass the right file as dataset=FILE.")
    problems = problem_set("ror-bench", tables, columns, seed, folder.name)
    if len(problems.problems) != _ROR_TEXT_PAIRS:
        logger.warning(
            "RoR-Bench has %d text pairs, and %d were read from %s. Check them with `anchor-evals data`.",
            *(_ROR_TEXT_PAIRS, len(problems.problems), folder),
        )
    return problems


def _text_rows(table: SourceTable) -> SourceTable:
    images = [column for column in table.columns if any(name in plain(column) for name in IMAGE_NAMES)]
    return replace(table, rows=[row for row in table.rows if not any(map(row.cells.get, images))])
