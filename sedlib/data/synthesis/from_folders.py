"""A strongly labelled set, mixed from a user's isolated events and backgrounds."""

import tempfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from sedlib.data.audio.reading import excerpt, find_audio, probe, stream_array
from sedlib.data.labels import write_labels
from sedlib.data.records import Labels
from sedlib.data.synthesis.soundscapes import Mixer, Sound, write_clip
from sedlib.util.errors import InputError
from sedlib.util.overwriting import require_new
from sedlib.util.progress import track

AUDIO = Path("audio/train/synthetic")
TABLE = Path("metadata/train/synthetic.tsv")


def load_sources(
    events: Path, backgrounds: Path, rate: int, seconds: float
) -> tuple[Mapping[str, Sound], Sound]:
    """A sound for each subfolder of `events`, and one for the backgrounds. Lists all unusable files."""
    event_files, background_files = find_audio(events), find_audio(backgrounds)
    by_class, durations, faults = defaultdict(list), {}, []
    for folder, files in ((events, event_files), (backgrounds, background_files)):
        if not files:
            faults.append(f"{folder}: holds no audio files")
    for path in event_files:
        if path.parent == events:
            faults.append(f"{path}: has no class; put it in a subfolder named after one")
        by_class[path.relative_to(events).parts[0]].append(path)
    for path in event_files + background_files:
        try:
            durations[path] = probe(path).duration
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))

    def one_of(paths: list[Path]) -> Sound:
        return excerpts_from({path: durations[path] for path in paths}, rate, seconds)

    return {label: one_of(paths) for label, paths in by_class.items()}, one_of(background_files)


def excerpts_from(
    durations: Mapping[Path, float], rate: int, seconds: float, channel: int | None = None
) -> Sound:
    """Draws at most `seconds` from one of the recordings."""
    paths = list(durations)

    def draw(rng: np.random.Generator) -> np.ndarray:
        path = paths[rng.integers(len(paths))]
        start = rng.uniform(0, max(0, durations[path] - seconds))
        samples, source_rate = excerpt(path, start, start + seconds)
        return np.concatenate(list(stream_array(samples, source_rate, rate, channel)))

    return draw


def write_set(out: Path, mixer: Mixer, count: int, seed: int) -> Labels:
    """Write clips and their table in DESED's layout. An interrupted run leaves neither."""
    for target in (out / AUDIO, out / TABLE):
        require_new(target, "remove it, or choose another folder with -o")
    (out / AUDIO).parent.mkdir(parents=True, exist_ok=True)
    labels = {}
    with tempfile.TemporaryDirectory(prefix=".partial", dir=(out / AUDIO).parent) as scratch:
        for index in track(range(count), "clips mixed"):
            rng, name = np.random.default_rng([seed, index]), f"synthetic_{index:05}.wav"
            samples, labels[name] = mixer(rng)
            write_clip(Path(scratch, AUDIO.name, name), samples, mixer.rate, rng)
        write_labels(out / TABLE, labels)
        Path(scratch, AUDIO.name).rename(out / AUDIO)
    return labels
