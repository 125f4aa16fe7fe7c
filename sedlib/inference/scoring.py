"""Raw scores of one recording after another, as streams. Windows of different recordings share batches."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, tee
from operator import itemgetter

import numpy as np

from sedlib.data.windows import Stitcher, Window
from sedlib.inference.chunks import Frames
from sedlib.inference.ensemble import Ensemble
from sedlib.util.errors import InputError


def score_recordings(
    ensemble: Ensemble, recordings: Iterable[Iterable[Window]], score_types: Sequence[str]
) -> Iterator[Iterator[Frames]]:
    """One stream for each recording, to be read in turn. A recording's fault is raised by its own stream."""
    ahead, behind = tee(_numbered(recordings))
    scores = ensemble.score_audio((window for _, window in ahead if isinstance(window, Window)), score_types)
    scored = ((number, one, next(scores) if isinstance(one, Window) else None) for number, one in behind)
    for _, windows in groupby(scored, itemgetter(0)):
        yield _stitch(windows, ensemble)


def _numbered(recordings: Iterable[Iterable[Window]]) -> Iterator[tuple[int, Window | InputError]]:
    for number, windows in enumerate(recordings):
        try:
            for window in windows:
                yield number, window
        except InputError as error:
            yield number, error


def _stitch(
    scored: Iterable[tuple[int, Window | InputError, np.ndarray | None]], ensemble: Ensemble
) -> Iterator[Frames]:
    stitcher = Stitcher(ensemble.frame)
    for _, window, scores in scored:
        if isinstance(window, InputError):
            raise window
        assert scores is not None
        final = stitcher.add(window.start, len(window.samples), scores)
        yield Frames(stitcher.first - final.shape[-1], final)
        end = window.start + len(window.samples)
    yield Frames(stitcher.first, stitcher.take(), end / ensemble.metadata.data_spec.audio.sample_rate)
