"""Scoring one recording after another, as streams. Windows of different recordings share batches."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, tee
from operator import itemgetter

import numpy as np

from sedlib.data.windows import ScoredWindow, Window
from sedlib.util.errors import InputError

Scorer = Callable[[Iterable[Window]], Iterator[np.ndarray]]
"""From windows to their (..., frames) values. It may read ahead, to fill a batch."""


def score_recordings(
    recordings: Iterable[Iterable[Window]], scorer: Scorer
) -> Iterator[Iterator[ScoredWindow]]:
    """One stream for each recording, to be read in turn. A recording's fault is raised by its own stream."""
    ahead, behind = tee(_numbered(recordings))
    scores = scorer(one for _, one in ahead if isinstance(one, Window))
    scored = (
        (number, ScoredWindow(one.start, len(one.samples), next(scores)) if isinstance(one, Window) else one)
        for number, one in behind
    )
    for _, windows in groupby(scored, itemgetter(0)):
        yield _raising(one for _, one in windows)


def _numbered(recordings: Iterable[Iterable[Window]]) -> Iterator[tuple[int, Window | InputError]]:
    for number, windows in enumerate(recordings):
        try:
            for window in windows:
                yield number, window
        except InputError as error:
            yield number, error


def _raising(windows: Iterable[ScoredWindow | InputError]) -> Iterator[ScoredWindow]:
    for window in windows:
        if isinstance(window, InputError):
            raise window
        yield window
