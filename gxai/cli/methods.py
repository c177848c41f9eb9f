"""`gxai methods`."""

from typing import Any

import click

from gxai.cli import options
from gxai.cli.terminal import emit, say


@click.command()
@options.as_json
def methods(as_json: bool) -> None:
    """List the attribution methods, with their traits and default options."""
    from gxai.attribute.registry import describe_methods

    emit(describe_methods(), as_json, _show)


def _show(methods: list[dict[str, Any]]) -> None:
    for method in methods:
        say(method["name"], "bold")
        say(f"  {method['summary']}")
        traits = (name.replace("_", " ") for name, value in method.items() if value is True)
        say(f"  Traits:  {', '.join(traits)}")
        defaults = (f"{name}={'auto' if each is None else each}" for name, each in method["options"].items())
        say(f"  Options: {', '.join(defaults)}")
