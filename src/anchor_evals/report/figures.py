"""The report's figures. They take estimates and labels, and know nothing of logs."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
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
            "font.size": 9,
            "text.parse_math": False,
            "text.usetex": False,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.edgecolor": _GREY,
            "axes.axisbelow": True,
            "grid.color": "#e6e8eb",
            "legend.frameon": False,
            "savefig.dpi": 200,
            "savefig.bbox": "tight",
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
    figure = Figure(figsize=(7, 3.6))
    axes = figure.subplots()
    x = np.arange(len(rungs))
    handles: list[Any] = []
    labels = list(series)
    for index, (offset, estimates) in enumerate(
        zip(_offsets(len(series), 0.04, 0.36), series.values(), strict=True)
    ):
        values, errors = _bars([estimates.get(key) for key in rungs])
        style = _look(index)
        handles.append(axes.errorbar(x + offset, values, errors, elinewidth=0.8, **style))
    if published:
        label, means = published
        handles += axes.plot(x, [means[key] for key in rungs], "x--", color=_GREY, linewidth=1)
        labels.append(label)
    axes.set_xticks(x, [_wrapped(name, 9) for name in rungs.values()])
    axes.set(ylim=(-3, 103), xlim=(-0.4, len(rungs) - 0.6), ylabel="Accuracy (%)")
    axes.grid(axis="y")
    axes.legend(handles, [_wrapped(label, 34) for label in labels], loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def bars(panels: Mapping[str, Series], groups: Mapping[str, str]) -> Figure:
    """Panels side by side, by the title of their axis. Each run has a bar for each of `groups`."""
    runs = list(dict.fromkeys(run for series in panels.values() for run in series))
    figure = Figure(figsize=(7, 0.5 + len(runs) * (0.25 + 0.19 * len(groups))))
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False, gridspec_kw={"wspace": 0.3})[0]
    y, height = np.arange(len(runs)), 0.8 / len(groups)
    for axes, (title, series) in zip(all_axes, panels.items(), strict=True):
        handles = []
        for index, (offset, key) in enumerate(zip(_offsets(len(groups), height, 1), groups, strict=True)):
            values, errors = _bars([series.get(run, {}).get(key) for run in runs])
            handles.append(axes.barh(y + offset, values, height * 0.86, color=_BAR_COLOURS[index]))
            axes.errorbar(values, y + offset, xerr=errors, fmt="none", ecolor="#22262b", elinewidth=0.8)
            for row, value in zip(y + offset, values, strict=True):
                # A bar of zero and one that was not measured must not look alike.
                text = "n/a" if np.isnan(value) else f"{value:.0f}"
                axes.annotate(
                    text, (100, row), (20, 0), textcoords="offset points", ha="right", va="center", size=8
                )
        axes.set(xlim=(0, 100), xticks=range(0, 101, 25), xlabel=title)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
    _name_rows(all_axes[0], [_wrapped(run, 30) for run in runs])
    all_axes[0].legend(
        handles,
        groups.values(),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=len(groups),
        columnspacing=1.2,
    )
    return figure


def forest(series: Series, contrasts: Mapping[str, str]) -> Figure:
    """Paired differences. A marker is filled where its interval leaves out zero."""
    figure = Figure(figsize=(6, 0.5 + len(contrasts) * max(0.27, 0.1 + 0.075 * len(series))))
    axes = figure.subplots()
    y, handles = np.arange(len(contrasts)), []
    for index, (offset, estimates) in enumerate(
        zip(_offsets(len(series), 0.2, 0.75), series.values(), strict=True)
    ):
        values, errors = _bars([estimates.get(key) for key in contrasts])
        style = _look(index)
        axes.errorbar(values, y + offset, xerr=errors, ls="", mfc="white", elinewidth=1, **style)
        clear = (values > errors[0]) | (-values > errors[1])
        handles += axes.plot(values[clear], (y + offset)[clear], ls="", zorder=3, **style)
    for row in y[::2]:
        axes.axhspan(row - 0.5, row + 0.5, color="#f4f5f7", zorder=0)
    axes.axvline(0, color=_GREY, linewidth=0.9)
    axes.set_xlabel("Difference in accuracy (percentage points)")
    axes.grid(axis="x")
    _name_rows(axes, list(contrasts.values()))
    axes.legend(handles, [_wrapped(label, 30) for label in series], loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def curves(panels: Mapping[str, Mapping[str, Sequence[Estimate]]], x_title: str, y_title: str) -> Figure:
    """Panels by title, stacked to fit a paper's column. A curve's points run evenly from 0 to 100%."""
    names = list(dict.fromkeys(name for panel in panels.values() for name in panel))
    labels = [_wrapped(name, 44) for name in names]
    columns = 2 if max(map(len, labels)) <= 18 else 1
    legend_lines = sum(label.count("\n") + 1 for label in labels) / columns
    # Saving adds a tenth of an inch on each side.
    figure = Figure(figsize=(3.2, 0.5 + 1.7 * len(panels) + 0.18 * legend_lines), layout="constrained")
    all_axes = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    handles = {}
    for axes, (title, panel) in zip(all_axes, panels.items(), strict=True):
        for name, points in panel.items():
            x, (values, errors) = np.linspace(0, 100, len(points)), _bars(list(points))
            look = _look(names.index(name))
            (handles[name],) = axes.plot(x, values, markevery=max(len(points) // 4, 1), **look)
            low, high = values - errors[0], values + errors[1]
            axes.fill_between(x, low, high, color=look["color"], alpha=0.14, lw=0)
        axes.set(xlim=(-2, 102), ylim=(-3, 103), xticks=range(0, 101, 25), ylabel=y_title)
        axes.set_title(_wrapped(title, 38), size=9)
        axes.grid(axis="y")
    all_axes[-1].set_xlabel(x_title)
    figure.legend(handles.values(), labels, loc="outside lower center", ncols=columns, fontsize=8)
    return figure


def _look(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)], "ms": 4.5}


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
    return textwrap.fill(text, width)
