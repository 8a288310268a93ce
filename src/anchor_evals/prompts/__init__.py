"""Prompt templates: `en/` and `zh/` beside this file, and the user's own in `templates=DIR`."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta
from jinja2.sandbox import SandboxedEnvironment

from anchor_evals.core.errors import InputError, check_option
from anchor_evals.problems.problem import LANGUAGES

_BUNDLED = Path(__file__).parent
# LaTeX is full of `{#` and `{%`, so only `{{ field }}` has a meaning in a template.
_JINJA = SandboxedEnvironment(
    undefined=StrictUndefined,
    block_start_string="\0{%",
    comment_start_string="\0{#",
)
_USER_HINT = "hint_"


class Prompts:
    """The templates of one language. Field values are inserted as text and never evaluated.

    `NAME.txt` in the `templates` folder, or in its `en/` or `zh/`, replaces the bundled one.
    """

    def __init__(self, language: str = "en", templates: str | Path | None = None) -> None:
        check_option("language", language, LANGUAGES)
        self.language = language
        self.sources = {path.stem: _read(path) for path in (_BUNDLED / language).glob("*.txt")}
        self._compiled: dict[str, Template] = {}
        if templates is not None:
            self._override(Path(templates).expanduser().absolute())

    def render(self, name: str, /, **fields: object) -> str:
        if name not in self._compiled:
            self._compiled[name] = _JINJA.from_string(self.sources[name])
        return self._compiled[name].render(**fields)

    def fields(self, name: str) -> set[str]:
        """The fields that a template uses."""
        return meta.find_undeclared_variables(_JINJA.parse(self.sources[name]))

    def fingerprint(self, names: Iterable[str]) -> str:
        """Changes when any of the named templates does."""
        text = "\0".join(f"{name}\0{self.sources[name]}" for name in sorted(set(names)))
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    def _override(self, folder: Path) -> None:
        if not any(folder.glob("*.txt")) and not any(folder.glob("??/*.txt")):
            raise InputError(
                f"templates={folder} is not a folder of .txt templates. Copy some from {_BUNDLED}."
            )
        bundled_fields = {name: self.fields(name) for name in self.sources}
        for path in [*sorted(folder.glob("*.txt")), *sorted((folder / self.language).glob("*.txt"))]:
            name = path.stem
            if name not in bundled_fields and not name.startswith(_USER_HINT):
                raise InputError(
                    f"{path} replaces no prompt. Name it after one of: {', '.join(sorted(bundled_fields))}."
                )
            self.sources[name] = _read(path)
            try:
                used = self.fields(name)
            except TemplateSyntaxError as error:
                raise InputError(
                    f"{path}, line {error.lineno}: {error.message}. Write a field as {{{{ name }}}}."
                ) from None
            # A hint's fields are checked by the hint table, which offers more than any one hint uses.
            if not name.startswith(_USER_HINT) and used != bundled_fields[name]:
                raise InputError(
                    f"{path} must use {_listed(bundled_fields[name])}, but it uses {_listed(used)}."
                )


def _listed(fields: set[str]) -> str:
    return ", ".join(f"{{{{ {name} }}}}" for name in sorted(fields)) or "no field"


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
