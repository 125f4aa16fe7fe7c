"""`sedlib export-scores`: a score store as tables that sed_scores_eval reads."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sedlib.util.errors import InputError


def export_scores(
    store: Annotated[Path, Argument(help="A scores.h5.")],
    output: Annotated[Path, Option("--output", "-o", help="A new folder.")],
    array: Annotated[
        str | None, Option(help="The one array to write, such as psds1. Default: each in a subfolder.")
    ] = None,
) -> None:
    """Write stored scores as one table per clip, in sed_scores_eval's format."""
    from sedlib.data.score_tables import write_score_tables
    from sedlib.data.scores import load_scores

    arrays = load_scores(store)
    if array is not None and array not in arrays:
        raise InputError(f"{store}: has no array {array!r}, only {', '.join(arrays)}")
    write_score_tables(output, arrays if array is None else {"": arrays[array]})
