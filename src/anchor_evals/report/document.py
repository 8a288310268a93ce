"""What a report is made of, before it has a format. Every string here is plain text."""

import hashlib
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from anchor_evals.results.statistics import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


@dataclass(frozen=True)
class Quantity:
    """A cell in per cent or, if `signed`, in percentage points. Published figures have no interval."""

    value: float | None
    low: float | None = None
    high: float | None = None
    n: int | None = None
    families: int | None = None
    signed: bool = False
    interval_only: bool = False
    """The cell beside it already shows the value."""

    @property
    def text(self) -> str:
        return "n/a" if self.value is None else _digits(self.value, 2, self.signed)

    @property
    def interval(self) -> str:
        if self.low is None or self.high is None:
            return ""
        return f"[{_digits(self.low, 1, self.signed)}, {_digits(self.high, 1, self.signed)}]"

    @property
    def rounded(self) -> str:
        """The value and its unit for a sentence, such as "+24.0 points" or "61.5%"."""
        if self.value is None:
            return "n/a"
        return _digits(self.value, 1, self.signed) + (" points" if self.signed else "%")

    @property
    def span(self) -> str:
        """The interval for a sentence, such as "(+10.1 to +37.2)"."""
        if self.low is None or self.high is None:
            return ""
        return f"({_digits(self.low, 1, self.signed)} to {_digits(self.high, 1, self.signed)})"

    @property
    def size(self) -> str:
        return "" if self.n is None else f"n={self.n}"


NONE_SCORED = Quantity(None, n=0)
"""For a condition that ran, which must not look like one that did not."""


def _digits(value: float, places: int, signed: bool) -> str:
    return f"{value:{'+' if signed and value else ''}.{places}f}"


def percent(estimate: Estimate | None, *, signed: bool = False) -> Quantity | None:
    """Give an estimate's cell, or an empty one where there is no estimate."""
    return None if estimate is None else quantity_of(estimate, signed=signed)


def quantity_of(estimate: Estimate, *, signed: bool = False) -> Quantity:
    """Turn a share from 0 to 1 into per cent, or a difference into points."""
    # Rounding far below what is shown keeps a sum's last bit from reading as an effect of -0.00.
    value, low, high = (round(100 * x, 8) + 0.0 for x in (estimate.value, estimate.low, estimate.high))
    return Quantity(value, low, high, estimate.n, estimate.families, signed)


def points(estimate: Estimate | None) -> Quantity | None:
    return percent(estimate, signed=True)


Cell = Quantity | int | str | None


def has_chinese(text: str) -> bool:
    return any(unicodedata.east_asian_width(character) in ("W", "F") for character in set(text))


def cell_parts(cell: Cell) -> list[str]:
    """The value, then its interval and n where it has them."""
    if isinstance(cell, Quantity) and cell.interval_only:
        return [cell.interval]
    if isinstance(cell, Quantity):
        return [part for part in (cell.text, cell.interval, cell.size) if part]
    return ["–" if cell is None else str(cell)]


class CaseLink(NamedTuple):
    """The cases behind a figure."""

    experiment: str
    run: str
    """Its label."""
    kind: str = "all"
    """The name of a filter."""
    condition: str | None = None
    """Only where a reply under this condition is of that kind."""


@dataclass(frozen=True)
class Line:
    labels: list[str]
    cells: list[Cell]
    kind: Literal["measured", "mean", "published"] = "measured"
    cases: Mapping[str, CaseLink] = field(default_factory=dict)
    """By the heading of a column."""
    places: Mapping[str, str] = field(default_factory=dict)
    """By the heading of a column, the id of the place on the page that its cell leads to."""


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    labels: list[str]
    """Headings of the columns that name a line."""
    columns: list[str]
    lines: list[Line]
    notes: list[str] = field(default_factory=list)
    experiment: str = ""
    """What the report calls the experiment of its lines. Empty where a column says that."""

    @property
    def caption(self) -> str:
        """Its title after its experiment, so that it can stand alone."""
        return f"{self.experiment}: {self.title}" if self.experiment else self.title

    def trimmed(self) -> "Table | None":
        """Without the lines and columns in which nothing was measured; None if that leaves nothing."""
        measured = [line for line in self.lines if line.kind == "measured"]
        kept = [i for i in range(len(self.columns)) if any(line.cells[i] is not None for line in measured)]
        lines = [replace(line, cells=[line.cells[i] for i in kept]) for line in self.lines]
        lines = [line for line in lines if any(cell is not None for cell in line.cells)]
        columns = [self.columns[i] for i in kept]
        return replace(self, columns=columns, lines=lines) if kept else None

    @property
    def numeric(self) -> list[bool]:
        """By column, whether it is set as numbers. A word such as "withheld" may stand among them."""
        columns = zip(*(line.cells for line in self.lines), strict=True)
        return [any(isinstance(cell, Quantity | int) for cell in column) for column in columns]


@dataclass(frozen=True)
class Chart:
    key: str
    caption: str
    draw: Callable[[], "Figure"]
    """Not called where only tables are wanted."""


@dataclass(frozen=True)
class Stretch:
    """A part of a passage."""

    text: str
    shade: float | None
    """From 0 to 1. None where it was not measured."""
    note: str
    counts: list[int] = field(default_factory=list)
    """One for each of the passage's `parts`."""
    details: list[str] = field(default_factory=list)
    """Shown on a click, in a passage that has `parts`."""


@dataclass(frozen=True)
class Passage:
    """A text whose parts are shaded by some measure, which the caption explains."""

    caption: str
    stretches: list[Stretch]
    parts: list[str] = field(default_factory=list)
    """What a bar beside each stretch counts: up to four things, then all others, then the unknown."""


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    lead: str
    tables: list[Table]
    charts: list[Chart] = field(default_factory=list)
    sheets: Mapping[str, "DataFrame"] = field(default_factory=dict)
    """By key, tables too long to show. They are only written as CSV, and those of one key are joined."""


def sections(key: str, title: str, lead: str, tables: list[Table], charts: list[Chart]) -> list[Section]:
    """The section, or none where its tables are empty."""
    kept = [trimmed for table in tables if (trimmed := table.trimmed())]
    return [Section(key, title, lead, kept, charts)] if kept else []


class Caution(str):
    """A caution's words, and where the page leads from them. A plain string leads where the defaults do."""

    tables: tuple[str, ...]
    """Their keys. Any that the report lacks are passed over."""
    kind: str
    condition: str | None
    """With `kind`, as in a CaseLink."""

    def __new__(cls, text: str, *tables: str, kind: str = "all", condition: str | None = None) -> Self:
        caution = super().__new__(cls, text)
        caution.tables, caution.kind, caution.condition = tables or ("counts",), kind, condition
        return caution

    def reworded(self, text: str) -> "Caution":
        """Give a caution with other words, which leads to the same places."""
        return Caution(text, *self.tables, kind=self.kind, condition=self.condition)


class Badge(NamedTuple):
    """A few words about one reply of a case."""

    text: str
    tone: Literal["plain", "good", "bad", "warn"] = "plain"


@dataclass(frozen=True)
class Basis:
    """A figure that a headline rests on. The report's first screen shows it beside that headline."""

    key: str
    """Of the figure among the run's measures. Runs are ranked by it."""
    words: str
    """What it is, for a reader with no glossary, such as "Accuracy gained when the answer is given"."""
    quantity: Quantity
    is_clear: bool = True
    """False where the headline says that nothing was shown."""
    sign: int = 1
    """-1 where a lower figure means more of the finding."""


@dataclass(frozen=True)
class Summary:
    """One run in plain sentences."""

    label: str
    scope: str
    headline: str
    cautions: list[str]
    findings: list[str]
    experiment: str = ""
    """With the label, it names the run whose cases these are. Empty for what is not a run."""
    bases: list[Basis] = field(default_factory=list)
    """The one or two figures that the headline rests on. `Results.basis` gives them."""

    @property
    def place(self) -> str:
        """Its id on the page."""
        name = f"{self.experiment} {self.label} {self.scope}".encode(errors="replace")
        return f"summary-{hashlib.sha256(name).hexdigest()[:10]}"


@dataclass(frozen=True)
class Chapter:
    """An entry of the menu, such as an experiment. It shows one figure and one table, and folds the rest."""

    key: str
    title: str
    lead: str
    sections: list[Section]
    summaries: list[Summary] = field(default_factory=list)
    open_keys: tuple[str, ...] = ()
    """Keys of tables, in order of choice. The first that it has is shown, with its first chart."""

    @property
    def table(self) -> Table | None:
        """The table that is shown."""
        tables = {table.key: table for section in self.sections for table in section.tables}
        return next((tables[key] for key in self.open_keys if key in tables), None)

    @property
    def chart(self) -> Chart | None:
        """The figure that is shown."""
        return next((chart for section in self.sections for chart in section.charts), None)

    @property
    def folded(self) -> list[Section]:
        """Its sections, without what is shown."""
        folded = []
        for section in self.sections:
            tables = [table for table in section.tables if table is not self.table]
            charts = [chart for chart in section.charts if chart is not self.chart]
            if tables or charts:
                folded.append(replace(section, tables=tables, charts=charts))
        return folded

    @property
    def cautions(self) -> int:
        """How many its summaries have."""
        return sum(len(summary.cautions) for summary in self.summaries)


@dataclass(frozen=True)
class SharedFinding:
    """A headline, and the runs that have it."""

    headline: str
    labels: list[str]
    figures: dict[str, dict[str, Quantity]]
    """What it rests on: by the words for a figure, and then by label."""


class Ranking(NamedTuple):
    """Which model shows a finding most."""

    answer: str
    detail: str = ""


@dataclass(frozen=True)
class Glance:
    """One chapter's answers to the three questions of the first screen."""

    key: str
    """Of the chapter."""
    findings: list[SharedFinding]
    rankings: list[Ranking]
    doubts: list[str]
    """The opening sentences of its first few cautions."""
    unscored: int = 0
    replies: int = 0


@dataclass(frozen=True)
class Report:
    """All that is said of some logs and probe results."""

    chapters: list[Chapter]
    notices: list[str] = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)
    """The estimates under stable names, for report.json."""
    glances: list[Glance] = field(default_factory=list)
    overview: Table | None = None
    """The first screen as a table, with a line for each figure of each run."""
    paths: list[str] = field(default_factory=list)
    """What it was read from. Their folders stay out of the files that are meant for sharing."""

    def chapter(self, key: str) -> Chapter:
        """Find a chapter by its key."""
        return next(chapter for chapter in self.chapters if chapter.key == key)

    @property
    def summaries(self) -> list[Summary]:
        """Those of the runs, then of the comparisons, and then of the probes."""
        return [summary for chapter in self.chapters for summary in chapter.summaries]

    @property
    def sections(self) -> list[Section]:
        """Those of all chapters, whole."""
        return [section for chapter in self.chapters for section in chapter.sections]

    @property
    def tables(self) -> list[Table]:
        """Those of the sections, and then the overview."""
        tables = [table for section in self.sections for table in section.tables]
        return [*tables, self.overview] if self.overview else tables

    @property
    def charts(self) -> list[Chart]:
        """Those of all sections."""
        return [chart for section in self.sections for chart in section.charts]
