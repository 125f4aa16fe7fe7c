"""An ensemble's pseudo labels for a whole set, window by window."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

import numpy as np

from sedlib.data.records import Labels
from sedlib.data.stores import Store
from sedlib.decoding.choices import Tuning
from sedlib.decoding.pseudo_labels import pseudo_label
from sedlib.inference.ensemble import Ensemble, read_windows

WINDOWS_AT_ONCE = 256
Criterion = Literal["tags", "boundaries", "frame_f1"]


def label_store(
    ensemble: Ensemble,
    tuning: Tuning,
    criterion: Criterion,
    store: Store,
    truth: Labels | None,
    embeddings: Store | None = None,
) -> Labels:
    """Each window is a clip of its own, and keeps what the `truth` says of it."""
    index, score_types = store.index, sorted(tuning.score_types(criterion))
    known, tags = index.cut_labels(truth) if truth else {}, None
    if known and all(clip.is_complete for clip in known.values()):
        tags = (np.array([name in clip.tags for name in ensemble.classes]) for clip in known.values())
    scored = zip(
        index.names, ensemble.score_windows(read_windows(store, embeddings), score_types, tags), strict=True
    )
    durations, labels = index.window_durations, Labels()
    while chunk := dict(islice(scored, WINDOWS_AT_ONCE)):
        labels |= pseudo_label(ensemble.as_scores(chunk, score_types, durations), tuning, criterion, known)
    return labels


def soft_labels(ensemble: Ensemble, store: Store, embeddings: Store | None = None) -> Iterator[np.ndarray]:
    """Each window's (frames, classes) probabilities on the features' grid, with their odds cubed."""
    scored = ensemble.score_windows(read_windows(store, embeddings), ["frames"])
    for (scores,), frames in zip(scored, np.diff(store.offsets), strict=True):
        sharp = scores**3 / (scores**3 + (1 - scores) ** 3)
        yield sharp.T.repeat(ensemble.stride, 0)[:frames].astype(np.float16)
