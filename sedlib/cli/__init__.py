"""The `sedlib` command. Each command imports what it needs when it runs, so that start-up stays quick."""

import typer

from sedlib.cli.convert import convert
from sedlib.errors import without_traceback

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def sedlib() -> None:
    """Train a sound event detector from recordings with few labels, and run it."""


app.command()(convert)


def main() -> None:
    with without_traceback():
        app()
