"""The `gxai` command. Commands import the library inside their bodies, so that help comes at once."""

import atexit
import gc
from collections import Counter
from pkgutil import resolve_name
from typing import Any

import click

from gxai.core.errors import InputError
from gxai.core.memory import COPIES_IN_A_RUN
from gxai.core.version import VERSION

_NAMES = "demo inspect run interpret explain validate apply signature compare concepts interactions methods export report fetch simulate benchmark"


class _Mistake(click.ClickException):
    exit_code = 2


def _out_of_memory(error: Exception) -> _Mistake:
    return _Mistake(
        f"There is not enough memory{f' ({error})' if str(error) else ''}. A run needs at least "
        f"{4 * COPIES_IN_A_RUN} bytes for each sample and gene, which is {4 * COPIES_IN_A_RUN * 0.06:.1f} GB for "
        "1,000 x 60,000. Allow more memory, or keep fewer samples, genes or edges. Single cells can be summed with --pseudobulk."
    )


class _Commands(click.Group):
    def resolve_command(self, context: click.Context, arguments: list[str]) -> Any:
        """Click would silently keep the last of an option that is given twice."""
        name, command, rest = super().resolve_command(context, arguments)
        if command is not None:
            _, _, given = command.make_parser(click.Context(command, context, name)).parse_args(list(rest))
            for option, count in Counter(given).items():
                if count > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                    raise _Mistake(f"{option.opts[0]} is given {count} times, and takes one value. Keep one.")
        return name, command, rest

    def invoke(self, context: click.Context) -> Any:
        from gxai.cli.terminal import reporting

        try:
            with reporting():
                return super().invoke(context)
        except InputError as error:
            raise _Mistake(str(error)) from None
        except MemoryError as error:
            raise _out_of_memory(error) from None
        except RuntimeError as error:
            if "can't allocate memory" not in str(error):  # PyTorch has no type for it
                raise
            raise _out_of_memory(error) from None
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
    gc.set_threshold(100_000)  # or a tenth of the time goes to scanning the libraries' objects
    atexit.register(gc.freeze)  # and they would be scanned again on the way out
