"""`marlow models`."""

from typing import Annotated

import typer

import marlow
from marlow.errors import unknown_name


def models(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Show this model's whole card.")
    ] = None,
) -> None:
    """List the trained models that come with Marlow."""
    cards = marlow.list_models()
    if name is None:
        for card in cards.values():
            typer.secho(f"{card.name}: {card.description}", bold=True)
            for each in card.data:
                typer.echo(f"  gene F1 {each.gene_f1:.1f} on {each.species}, {each.tested_on}")
        return
    if name not in cards:
        raise marlow.MarlowError(unknown_name("trained model", name, cards))
    card = cards[name]
    typer.secho(f"{card.name}: {card.description}", bold=True)
    for each in card.data:
        typer.echo(
            f"\n{each.species}\n"
            f"  Data:      {each.credit}\n"
            f"  Training:  {each.training_genes} genes of {each.trained_on}\n"
            f"  Held out:  {each.tested_on}; gene F1 {each.gene_f1:.1f}, exon F1 {each.exon_f1:.1f}"
        )
    typer.echo(f"\nTo rebuild it: {card.rebuild}")
