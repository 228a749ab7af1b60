"""`adjust` and `average`."""

import typer

app = typer.Typer()
