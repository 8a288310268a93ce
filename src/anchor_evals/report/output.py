"""Write a report's folder."""

import json
import warnings
from dataclasses import fields
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from anchor_evals.core.errors import InputError
from anchor_evals.core.files import write_together
from anchor_evals.core.formats import RELEASE
from anchor_evals.report.document import Chart, Quantity, Report, Table
from anchor_evals.report.figures import house_style, save_pdf
from anchor_evals.report.latex import as_document, as_latex
from anchor_evals.report.markdown import as_markdown
from anchor_evals.report.page import as_page
from anchor_evals.report.sharing import for_sharing
from anchor_evals.results.spreadsheet import write_csv

REPORT_FORMAT = 1


def write_report(report: Report, cases: list[dict[str, Any]], folder: Path) -> list[str]:
    """Write every format, and return what went wrong in the drawing."""
    data = {"format": REPORT_FORMAT, "package_version": RELEASE, "notices": report.notices, **report.data}
    report = for_sharing(report)
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph .* missing")
        pngs, pdfs = {}, {}
        for chart in report.charts:
            pngs[chart.key], pdfs[chart.key] = _drawn(chart)
    sources = {f"tables/{table.key}.tex": as_latex(table) for table in report.tables}
    contents = {f"tables/{table.key}.csv": _as_csv(table) for table in report.tables}
    contents |= _sheets(report)
    for key in pngs:
        contents |= {f"figures/{key}.png": pngs[key], f"figures/{key}.pdf": pdfs[key]}
    files = [*sources, *contents]
    texts = {
        **sources,
        "tables.tex": as_document(sources),
        "report.md": as_markdown(report),
        "report.json": json.dumps(data | {"files": files}, indent=1, ensure_ascii=False, default=_as_dict)
        + "\n",
    }
    # A name or reply cut inside a character can hold half of a surrogate pair.
    contents |= {name: text.encode(errors="replace") for name, text in texts.items()}
    contents["index.html"] = as_page(report, contents, cases).encode(errors="replace")
    _replace_report(folder, contents)
    messages = (str(warning.message) for warning in caught)
    no_font = (
        "No installed font has some characters in the figures. Install Noto Sans CJK and run this again."
    )
    return list(dict.fromkeys(no_font if message.startswith("Glyph") else message for message in messages))


def _as_dict(record: Any) -> dict[str, Any]:
    return {part.name: getattr(record, part.name) for part in fields(record) if part.repr}


def _drawn(chart: Chart) -> tuple[bytes, bytes]:
    """As PNG and as PDF."""
    png, pdf = BytesIO(), BytesIO()
    with house_style():
        figure = chart.draw()
        figure.savefig(png, format="png")
        save_pdf(figure, pdf)
    return png.getvalue(), pdf.getvalue()


def _as_csv(table: Table) -> bytes:
    csv = BytesIO()
    write_csv(long_frame(table), csv)
    return csv.getvalue()


def _sheets(report: Report) -> dict[str, bytes]:
    frames: dict[str, list[pd.DataFrame]] = {}
    for section in report.sections:
        for key, frame in section.sheets.items():
            frames.setdefault(key, []).append(frame)
    contents = {}
    for key, parts in frames.items():
        csv = BytesIO()
        write_csv(pd.concat(parts, ignore_index=True), csv)
        contents[f"tables/{key}.csv"] = csv.getvalue()
    return contents


def long_frame(table: Table) -> pd.DataFrame:
    """One figure a row, with its interval in columns of its own."""
    records = []
    for line in table.lines:
        names = {heading.lower(): label for heading, label in zip(table.labels, line.labels, strict=True)}
        for column, cell in zip(table.columns, line.cells, strict=True):
            if cell is not None:
                figures = {"value": cell}
                if isinstance(cell, Quantity):
                    figures = {
                        name: getattr(cell, name) for name in ("value", "low", "high", "n", "families")
                    }
                records.append({**names, "kind": line.kind, "measure": column, **figures})
    return pd.DataFrame(records, dtype=object)


def _replace_report(folder: Path, contents: dict[str, bytes]) -> None:
    # An earlier report's table must not pass for this one's.
    stale = _earlier_files(folder) - set(contents)
    try:
        for name in ("figures", "tables"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        write_together({folder / name: content for name, content in contents.items()})
    except OSError as error:
        raise InputError(
            f"Could not write the report to {folder}: {error.strerror or error}. No earlier file was "
            "cut short. Mend that, or give another --out folder."
        ) from error
    for path in [*folder.glob("tables/*"), *folder.glob("figures/*")]:
        if path.relative_to(folder).as_posix() in stale:
            path.unlink()


def _earlier_files(folder: Path) -> set[str]:
    """The tables and figures that an earlier report lists as its own. No other file is ever removed."""
    try:
        return set(json.loads((folder / "report.json").read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return set()
