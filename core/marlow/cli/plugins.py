"""`marlow plugins`."""

import logging
import textwrap
from itertools import groupby

import typer

import marlow


def plugins() -> None:
    """List the installed plugins and their options."""
    from pydantic_core import to_json

    listing = marlow.list_plugins()
    for kind, of_kind in groupby(listing.plugins, lambda plugin: plugin.kind):
        typer.secho(f"{kind}s", bold=True)
        for plugin in of_kind:
            defaults = ", ".join(
                f"{name}: {to_json(default, fallback=str).decode()}"
                for name, default in plugin.options.items()
            )
            typer.echo(f"  {plugin.name}  ({plugin.package})")
            for text in filter(None, [plugin.description, defaults and f"Options: {defaults}"]):
                typer.echo(textwrap.indent(textwrap.fill(text, 90), " " * 6))
    for problem in listing.problems:
        logging.getLogger(__name__).warning("%s", problem)
