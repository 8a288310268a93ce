"""The report as one HTML file that asks the network for nothing."""

import hashlib
import re
from base64 import b64encode
from importlib.resources import files
from io import BytesIO
from typing import Any

from jinja2 import Environment, StrictUndefined
from PIL import Image

from anchor_evals import __version__
from anchor_evals.report.cases import MOST_CHARACTERS
from anchor_evals.report.document import Report, cell_parts

# Figures are saved at 300 dots an inch; at this scale their lettering is the size of the tables'.
_SCALE = 0.47
# The interval and n in a sentence, which the page sets in a quieter type.
_INTERVAL = re.compile(r"(\([-+\d.]+ to [-+\d.]+; n=[\d,]+\))")


def as_page(report: Report, pngs: dict[str, bytes], cases: list[dict[str, Any]]) -> str:
    template, style, script = (
        files(__name__).joinpath(name).read_text(encoding="utf-8")
        for name in ("page.html.jinja", "page.css", "cases.js")
    )
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    images = {
        key: {"data": b64encode(png).decode(), "width": round(Image.open(BytesIO(png)).width * _SCALE)}
        for key, png in pngs.items()
    }
    return environment.from_string(template).render(
        report=report,
        images=images,
        cases={"runs": cases} if cases else None,
        most_characters=MOST_CHARACTERS,
        cell_parts=cell_parts,
        intervals=_INTERVAL,
        style=style,
        script=script,
        # The page's policy lets this one script run and nothing else load, whatever its text holds.
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=__version__,
    )
