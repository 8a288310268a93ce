"""The report as one HTML file that asks the network for nothing."""

import hashlib
import re
from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files
from io import BytesIO
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from PIL import Image

from anchor_evals.core.formats import RELEASE
from anchor_evals.report.cases import MOST_CHARACTERS, MOST_PROMPT_CHARACTERS
from anchor_evals.report.document import Report, Section, cell_parts
from anchor_evals.report.page.links import Links
from anchor_evals.report.wording import counted
from anchor_evals.text.controls import escape_controls

# Figures are saved at 300 dots an inch; at this scale their lettering is the size of the tables'.
_SCALE = 0.42
# The interval and n in a sentence, which the page sets in a quieter type.
_INTERVAL = re.compile(r"(\([-+\d.]+ to [-+\d.]+; n=[\d,]+\))")
_SCRIPTS = ("text.js", "folds.js")
_CASE_SCRIPTS = ("differences.js", "pair.js", "sentences.js", "cases.js")
_MEDIA_TYPES = {"csv": "text/csv", "tex": "application/x-tex", "pdf": "application/pdf", "png": "image/png"}


def as_page(report: Report, contents: Mapping[str, bytes], cases: list[dict[str, Any]]) -> str:
    """`contents` has the report's other files by name. The page holds those of its tables and figures."""

    def embedded(name: str) -> Markup:
        media_type = _MEDIA_TYPES[name.rpartition(".")[2]]
        return Markup(f"data:{media_type};base64,{b64encode(contents[name]).decode()}")

    def size(name: str) -> list[int]:
        return [round(side * _SCALE) for side in Image.open(BytesIO(contents[name])).size]

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_visible
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    script = "\n".join(['"use strict";', *map(_source, _SCRIPTS + _CASE_SCRIPTS if cases else _SCRIPTS)])
    return environment.from_string(_source("page.html.jinja")).render(
        report=report,
        embedded=embedded,
        size=size,
        links=Links(report, cases),
        cases=_packed(cases) if cases else None,
        most_characters=MOST_CHARACTERS,
        most_prompt_characters=MOST_PROMPT_CHARACTERS,
        cell_parts=cell_parts,
        counted=counted,
        contents=_contents,
        intervals=_INTERVAL,
        style=_source("page.css") + _source("sentences.css"),
        script=script,
        # The page's policy lets this one script run and nothing else load, whatever its text holds.
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=RELEASE,
    )


def _contents(section: Section) -> str:
    """Say what a fold holds, such as "2 tables, 1 figure"."""
    parts = {"table": len(section.tables), "figure": len(section.charts)}
    return ", ".join(counted(count, name) for name, count in parts.items() if count)


def _source(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _visible(value: object) -> object:
    return escape_controls(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _packed(runs: list[dict[str, Any]]) -> dict[str, Any]:
    """With each prompt as numbers into one list of lines, since conditions and runs share most of theirs."""
    numbers: dict[str, int] = {}

    def pack(reply: dict[str, Any]) -> dict[str, Any]:
        lines = reply.get("prompt", "").split("\n")
        return reply | {"prompt": [numbers.setdefault(line, len(numbers)) for line in lines]}

    packed = [
        run | {"cases": [case | {"replies": list(map(pack, case["replies"]))} for case in run["cases"]]}
        for run in runs
    ]
    return {"runs": packed, "lines": list(numbers)}
