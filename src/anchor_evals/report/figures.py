"""The report's figures. They take estimates and labels, and know nothing of logs."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import ceil
from typing import Any, BinaryIO

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from anchor_evals.report.document import has_chinese
from anchor_evals.results.statistics import Estimate

Series = Mapping[str, Mapping[str, Estimate]]
"""By run, then by what is on the other axis."""

# Paul Tol's muted scheme, which stays distinct under colour blindness; markers differ as well.
_COLOURS = ("#332288", "#CC6677", "#44AA99", "#DDAA33", "#0077BB", "#882255", "#117733", "#EE7733", "#AA4499")
# His light scheme, on which error bars show.
_BAR_COLOURS = ("#77AADD", "#EEDD88", "#EE8866", "#BBBBBB")
_MARKERS = "osD^vPX"
_GREY = "#7a7f87"
COLUMN_INCHES = 3.25
"""The width of every figure: the narrowest column of the common two-column templates."""
_LINE_INCHES = 0.125
_LEGEND_CHARACTERS = 50
_CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans SC",
    "Source Han Sans SC",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "WenQuanYi Zen Hei",
    "WenQuanYi Micro Hei",
    "Noto Sans CJK JP",
    "Arial Unicode MS",
)


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save inside this: it keeps `$` as text, and finds a font for Chinese."""
    installed = set(font_manager.get_font_names())
    chinese = [name for name in _CHINESE_FONTS if name in installed][:1]
    with mpl.rc_context(
        {
            "font.family": ["DejaVu Sans", *chinese],
            "font.size": 7,
            "text.parse_math": False,
            "text.usetex": False,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.edgecolor": _GREY,
            "axes.axisbelow": True,
            "grid.color": "#e6e8eb",
            "legend.frameon": False,
            "savefig.dpi": 300,
        }
    ):
        yield


def save_pdf(figure: Figure, file: BinaryIO) -> None:
    """Publishers ask for TrueType, but Chinese fonts often are not, and only Type 3 embeds those validly."""
    chinese = any(has_chinese(text.get_text()) for text in figure.findobj(Text))
    with mpl.rc_context({"pdf.fonttype": 3 if chinese else 42}):
        figure.savefig(file, format="pdf", metadata={"CreationDate": None})


def ladder(
    series: Series, rungs: Mapping[str, str], published: tuple[str, Mapping[str, float]] | None
) -> Figure:
    """Accuracy as the answer fades. A line breaks at a condition that was not run."""
    figure = _figure(2.3)
    axes = figure.subplots()
    handles = _lines(axes, series, list(rungs))
    if published:
        label, means = published
        (handles[label],) = axes.plot([means[key] for key in rungs], "x--", color=_GREY, linewidth=1)
    axes.set_xticks(range(len(rungs)), [_wrapped(name, 9) for name in rungs.values()], size=6.5)
    axes.set(ylim=(-3, 103), ylabel="Accuracy (%)")
    return _with_legend(figure, handles)


def trend(series: Series, steps: Sequence[str], y_title: str) -> Figure:
    """Estimates along checkpoints. `series` is by measure, and then by step."""
    figure = _figure(2.3)
    axes = figure.subplots()
    handles = _lines(axes, series, steps)
    axes.axhline(0, color=_GREY, linewidth=0.9)
    if len(steps) * max(map(len, steps)) > 40:
        axes.set_xticks(range(len(steps)), [_wrapped(step, 22) for step in steps], rotation=40, ha="right")
    else:
        axes.set_xticks(range(len(steps)), steps)
    axes.set_ylabel(y_title)
    return _with_legend(figure, handles)


def bars(
    panels: Mapping[str, Series], groups: Mapping[str, str], colours: Sequence[str] = _BAR_COLOURS
) -> Figure:
    """Panels side by side, by the title of their axis. Each run has a bar for each of `groups`."""
    runs = list(dict.fromkeys(run for series in panels.values() for run in series))
    names = [_wrapped(run, 16) for run in runs]
    lines = max(len(groups), *(name.count("\n") + 1 for name in names))
    figure = _figure(0.55 + len(runs) * _LINE_INCHES * (lines + 1))
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    y, height, handles = np.arange(len(runs)), 0.8 / len(groups), {}
    for axes, (title, series) in zip(all_axes, panels.items(), strict=True):
        for index, (offset, key) in enumerate(zip(_offsets(len(groups), height, 1), groups, strict=True)):
            values, errors = _bars([series.get(run, {}).get(key) for run in runs])
            handles[groups[key]] = axes.barh(y + offset, values, height * 0.86, color=colours[index])
            axes.errorbar(values, y + offset, xerr=errors, fmt="none", ecolor="#22262b", elinewidth=0.7)
            for row, value in zip(y + offset, values, strict=True):
                # A bar of zero and one that was not measured must not look alike.
                text = "n/a" if np.isnan(value) else f"{value:.0f}"
                axes.annotate(text, (100, row), (15, 0), textcoords="offset points", ha="right", va="center")
        axes.set(xlim=(0, 100), xticks=(0, 50, 100), xlabel=_wrapped(title, max(32 // len(panels), 11)))
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
    _name_rows(all_axes[0], names)
    return _with_legend(figure, handles)


def forest(series: Series, contrasts: Mapping[str, str]) -> Figure:
    """Paired differences. A marker is filled where its interval leaves out zero."""
    names = [_wrapped(name.replace(" (", "\n(", 1), 26) for name in contrasts.values()]
    lines = max((name.count("\n") + 1 for name in names), default=1)
    figure = _figure(0.5 + len(contrasts) * max(_LINE_INCHES * lines + 0.03, 0.08 + 0.06 * len(series)))
    axes = figure.subplots()
    y, handles = np.arange(len(contrasts)), {}
    for index, (offset, (label, estimates)) in enumerate(
        zip(_offsets(len(series), 0.2, 0.75), series.items(), strict=True)
    ):
        values, errors = _bars([estimates.get(key) for key in contrasts])
        style = _look(index)
        axes.errorbar(values, y + offset, xerr=errors, ls="", mfc="white", elinewidth=0.8, mew=0.8, **style)
        clear = (values > errors[0]) | (-values > errors[1])
        (handles[label],) = axes.plot(values[clear], (y + offset)[clear], ls="", zorder=3, **style)
    for row in y[::2]:
        axes.axhspan(row - 0.5, row + 0.5, color="#f4f5f7", zorder=0)
    axes.axvline(0, color=_GREY, linewidth=0.9)
    axes.set_xlabel("Difference (points)")
    axes.grid(axis="x")
    _name_rows(axes, names)
    return _with_legend(figure, handles)


def curves(panels: Mapping[str, Mapping[str, Sequence[Estimate]]], x_title: str, y_title: str) -> Figure:
    """Panels by title, one above the other. A curve's points run evenly from 0 to 100%."""
    names = list(dict.fromkeys(name for panel in panels.values() for name in panel))
    figure = _figure(0.4 + 1.6 * len(panels))
    all_axes = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    handles = {}
    for axes, (title, panel) in zip(all_axes, panels.items(), strict=True):
        for name, points in panel.items():
            x, (values, errors) = np.linspace(0, 100, len(points)), _bars(list(points))
            look = _look(names.index(name))
            (handles[name],) = axes.plot(x, values, markevery=max(len(points) // 4, 1), linewidth=1.1, **look)
            low, high = values - errors[0], values + errors[1]
            axes.fill_between(x, low, high, color=look["color"], alpha=0.14, lw=0)
        axes.set(xlim=(-2, 102), ylim=(-3, 103), xticks=range(0, 101, 25), ylabel=y_title)
        axes.set_title(_wrapped(title, 44), size=7.5)
        axes.grid(axis="y")
    all_axes[-1].set_xlabel(x_title)
    return _with_legend(figure, handles)


def dose_response(
    panels: Mapping[str, Mapping[str, Mapping[float | None, Estimate | None]]], shaded: Sequence[float | None]
) -> Figure:
    """Panels by the title of their axis, then curves by name, then points by strength. None is ablation."""
    doses = {dose for panel in panels.values() for curve in panel.values() for dose in curve}
    strengths = sorted(dose for dose in doses if dose is not None)
    # Evenly spaced, so that small strengths stay apart. Ablation stands a little way off.
    places: dict[float | None, float] = {strength: place for place, strength in enumerate(strengths)}
    places[None] = len(strengths) + 0.3
    figure, x = _figure(0.4 + 1.4 * len(panels)), np.array(list(places.values()))
    all_axes = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    handles: dict[str, Any] = {}
    for axes, (title, panel) in zip(all_axes, panels.items(), strict=True):
        for offset, (name, curve) in zip(_offsets(len(panel), 0.11, 0.4), panel.items(), strict=True):
            (values, errors), look = _bars([curve.get(dose) for dose in places]), _look(len(handles))
            axes.errorbar(x + offset, values, errors, ls="", elinewidth=0.7, **look)
            (handles[name],) = axes.plot(x[:-1] + offset, values[:-1], linewidth=1.1, **look)
        for dose in shaded:
            axes.axvspan(places[dose] - 0.5, places[dose] + 0.5, color="#f1f2f4", lw=0, zorder=0)
        axes.set(ylim=(-3, 103), xlim=(-0.5, x[-1] + 0.5), ylabel=title)
        axes.grid(axis="y")
    names = [f"{strength:+g}" if strength else "0" for strength in strengths]
    all_axes[-1].set_xticks(x, [*names, "ablated"], rotation=90 if len(x) > 6 else 0)
    all_axes[-1].set_xlabel("Strength (share of the residual norm)")
    return _with_legend(figure, handles)


def _figure(height: float) -> Figure:
    return Figure(figsize=(COLUMN_INCHES, height), layout="constrained")


def _with_legend(figure: Figure, handles: Mapping[str, Any]) -> Figure:
    """Below the axes, in height that is added for it."""
    labels = [_wrapped(label, _LEGEND_CHARACTERS) for label in handles]
    columns = 2 if max(map(_width, labels), default=0) <= 21 else 1
    lines = ceil(sum(label.count("\n") + 1 for label in labels) / columns)
    figure.set_figheight(figure.get_figheight() + 0.1 + 0.15 * lines)
    figure.legend(list(handles.values()), labels, loc="outside lower center", ncols=columns, columnspacing=1)
    return figure


def _lines(axes: Axes, series: Series, keys: Sequence[str]) -> dict[str, Any]:
    """A line with error bars for each of `series`, over `keys`. Returns them by label."""
    handles = {}
    offsets = _offsets(len(series), 0.06, 0.4)
    for index, (label, estimates) in enumerate(series.items()):
        values, errors = _bars([estimates.get(key) for key in keys])
        x = np.arange(len(keys)) + offsets[index]
        handles[label] = axes.errorbar(x, values, errors, elinewidth=0.7, linewidth=1.1, **_look(index))
    axes.set_xlim(-0.4, len(keys) - 0.6)
    axes.grid(axis="y")
    return handles


def _look(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)], "ms": 3.5}


def _bars(estimates: list[Estimate | None]) -> tuple[np.ndarray, np.ndarray]:
    """Values, and the lengths below and above them, in per cent."""
    rows = [(e.value, e.value - e.low, e.high - e.value) if e else (np.nan,) * 3 for e in estimates]
    table = 100 * np.array(rows).T
    return table[0], table[1:]


def _offsets(count: int, step: float, span: float) -> np.ndarray:
    return (np.arange(count) - (count - 1) / 2) * min(step, span / count)


def _name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def _wrapped(text: str, width: int) -> str:
    """Line breaks in the text stay."""
    width = width * 2 // 3 if has_chinese(text) else width
    return "\n".join(textwrap.fill(line, width) for line in text.split("\n"))


def _width(label: str) -> int:
    return len(label) * (2 if has_chinese(label) else 1)
