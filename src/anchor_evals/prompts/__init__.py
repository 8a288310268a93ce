"""Prompt templates: `en/` and `zh/` beside this file, and the user's own in `templates=DIR`."""

import hashlib
from collections.abc import Iterable
from functools import cache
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
# A file with one of these names adds a hint or a condition, whose own table checks its fields.
_ADDITIONS = ("hint_", "condition_")


class Prompts:
    """The templates of one language. Field values are inserted as text and never evaluated.

    `NAME.txt` in the `templates` folder, or in its `en/` or `zh/`, replaces the bundled one.
    """

    def __init__(self, language: str = "en", templates: str | Path | None = None) -> None:
        check_option("language", language, LANGUAGES)
        self.language = language
        self.sources = {path.stem: _read(path) for path in (_BUNDLED / language).glob("*.txt")}
        if templates is not None:
            self._override(Path(templates).expanduser().absolute())

    def render(self, name: str, /, **fields: object) -> str:
        """The named template, with its fields filled."""
        return fill(self.sources[name], **fields)

    def fields(self, name: str) -> set[str]:
        """The fields that a template uses."""
        return set(fields_in(self.sources[name], name))

    def is_bundled(self, name: str) -> bool:
        """Whether a template reads as the bundled one does."""
        return self.sources[name] == _read(_BUNDLED / self.language / f"{name}.txt")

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
            if name not in bundled_fields and not name.startswith(_ADDITIONS):
                raise InputError(
                    f"{path} replaces no prompt. Name it hint_NAME.txt, condition_NAME.txt, or after one of: "
                    f"{', '.join(sorted(bundled_fields))}."
                )
            self.sources[name] = _read(path)
            used = fields_in(self.sources[name], str(path))
            if not name.startswith(_ADDITIONS) and used != bundled_fields[name]:
                raise InputError(
                    f"{path} must use {_listed(bundled_fields[name])}, but it uses {_listed(used)}."
                )


def fill(template: str, /, **fields: object) -> str:
    """The text of a template, with these values in its fields."""
    return _compiled(template).render(**fields)


@cache
def fields_in(template: str, where: str) -> frozenset[str]:
    """The fields that the text of a template uses. An error calls it `where`."""
    try:
        return frozenset(meta.find_undeclared_variables(_JINJA.parse(template)))
    except TemplateSyntaxError as error:
        raise InputError(
            f"{where}, line {error.lineno}: {error.message}. Write a field as {{{{ name }}}}."
        ) from None


@cache
def _compiled(template: str) -> Template:
    return _JINJA.from_string(template)


def _listed(fields: Iterable[str]) -> str:
    return ", ".join(f"{{{{ {name} }}}}" for name in sorted(fields)) or "no field"


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
