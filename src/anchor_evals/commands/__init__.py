"""The `anchor-evals` command. Each subcommand is the `command` of the module with its name."""

from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from anchor_evals.core.formats import RELEASE

_COMMANDS = ("data", "import", "export", "report", "check", "review", "capture", "probe")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # Imported on demand: probes must run where Inspect is absent, and reports where torch is.
        module = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        return import_module(f"{__name__}.{module}").command if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands)
@click.version_option(RELEASE)
def main() -> None:
    """Did a language model reason to its answer, or from it?"""
