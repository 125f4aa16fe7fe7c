"""Audio that arrives block by block, in the shapes that sound libraries give it."""

from collections.abc import Iterable, Iterator

import numpy as np

from sedlib.data.audio.decoders import BLOCK_FRAMES
from sedlib.data.audio.reading import MAX_ARRAY_CHANNELS, require_samples
from sedlib.util.errors import InputError

STREAM = "audio stream"


def frames_first(blocks: Iterable[object]) -> Iterator[np.ndarray]:
    """Checked (frames, channels) blocks of bounded length, without the empty ones.

    If the first block is too wide for that shape, all blocks are taken as (channels, frames).
    """
    channels, transposed = 0, False
    for number, block in enumerate(blocks, 1):
        place = f"{STREAM}: block {number}"
        if not isinstance(block, np.ndarray):
            advice = '; for 16-bit PCM, use np.frombuffer(block, "<i2")' if isinstance(block, bytes) else ""
            raise InputError(f"{place}: expected an array or a tensor, not {type(block).__name__}{advice}")
        if block.size == 0:
            continue
        require_samples(place, block)
        if not channels:
            transposed = block.ndim == 2 and block.shape[1] > MAX_ARRAY_CHANNELS
        frames = block[:, None] if block.ndim == 1 else block.T if transposed else block
        channels = channels or frames.shape[1]
        if frames.shape[1] != channels:
            raise InputError(
                f"{place}: has shape {block.shape}, but the stream began with {channels} channel(s)"
            )
        for start in range(0, len(frames), BLOCK_FRAMES):
            yield frames[start : start + BLOCK_FRAMES]
