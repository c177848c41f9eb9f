"""The `gxai` command. Commands import the library inside their bodies, so that help comes at once."""

from pkgutil import resolve_name
from typing import Any

import click

from gxai.core.errors import InputError
from gxai.core.version import VERSION

_NAMES = "demo inspect run explain validate apply signature compare concepts interactions methods export report fetch simulate"


class _Mistake(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        from gxai.cli.terminal import reporting

        try:
            with reporting():
                return super().invoke(context)
        except InputError as error:
            raise _Mistake(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has had enough
        except OSError as error:
            raise _Mistake(f"{error}. Check the path, its permissions and the free space.") from None


@click.group(
    cls=_Commands,
    commands=[resolve_name(f"gxai.cli.{name}:{name}") for name in _NAMES.split()],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(VERSION, prog_name="gxai")
def main() -> None:
    """Find the genes, links and pathways that a model of gene expression uses."""
