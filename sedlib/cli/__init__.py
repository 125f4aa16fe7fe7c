"""The `sedlib` command. Each command imports what it needs when it runs, so that start-up stays quick."""

import typer

from sedlib.cli.check import check
from sedlib.cli.convert import convert
from sedlib.cli.detect import detect, rethreshold
from sedlib.cli.evaluate import evaluate
from sedlib.cli.excerpts import plot, snippets
from sedlib.cli.export_scores import export_scores
from sedlib.cli.init import init
from sedlib.cli.run import run
from sedlib.cli.synthesize import synthesize
from sedlib.util.errors import without_traceback
from sedlib.util.threads import spin_briefly

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def sedlib() -> None:
    """Train a sound event detector from recordings with few labels, and run it."""


app.command()(init)
app.command()(check)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(run)
app.command()(detect)
app.command()(rethreshold)
app.command()(plot)
app.command()(snippets)
app.command()(convert)
app.command()(synthesize)
app.command()(evaluate)
app.command()(export_scores)


def main() -> None:
    spin_briefly()
    with without_traceback():
        app()
