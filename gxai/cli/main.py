"""The `gxai` command. Commands import the library inside their bodies, so that help comes at once."""

from typing import Any

import click

from gxai.cli.compare import compare
from gxai.cli.concepts import concepts
from gxai.cli.demo import demo
from gxai.cli.explain import explain
from gxai.cli.export import export
from gxai.cli.fetch import fetch
from gxai.cli.inspect import inspect
from gxai.cli.interactions import interactions
from gxai.cli.methods import methods
from gxai.cli.report import report
from gxai.cli.run import run
from gxai.cli.simulate import simulate
from gxai.cli.validate import validate
from gxai.core.errors import InputError
from gxai.core.version import VERSION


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
    commands=[
        demo,
        inspect,
        run,
        explain,
        validate,
        compare,
        concepts,
        interactions,
        methods,
        export,
        report,
        fetch,
        simulate,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(VERSION, prog_name="gxai")
def main() -> None:
    """Find the genes, links and pathways that a classifier of gene expression uses."""
