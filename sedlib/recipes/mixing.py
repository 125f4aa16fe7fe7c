"""The sets that are mixed from the short clips in class folders, which alone teach no onsets."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from sedlib.config.data import Role
from sedlib.data.corpus.dataset import Dataset
from sedlib.data.corpus.discovery import unused_name
from sedlib.data.corpus.durations import readable_durations
from sedlib.data.records import Clip
from sedlib.recipes.sets import SetInfo

SHORT = 0.9  # of a window
FEWEST_MIXTURES = {"train": 300, "validation": 60}
MIXTURES_A_CLIP = 2
MOST_MIXTURES = 10_000


@dataclass(frozen=True)
class MixedSet:
    name: str
    role: Role
    clips: dict[str, list[Path]]
    """By class."""
    backgrounds: list[Path]
    sources: tuple[str, ...]
    """The sets that hold both."""
    replaces: tuple[str, ...] = ()
    """The training sets that hold nothing else."""

    @property
    def info(self) -> SetInfo:
        return SetInfo(self.name, self.role, "strong", "synthetic")

    @property
    def size(self) -> int:
        wanted = MIXTURES_A_CLIP * sum(map(len, self.clips.values()))
        return max(min(wanted, MOST_MIXTURES), FEWEST_MIXTURES[self.role], len(self.clips))

    @property
    def note(self) -> str:
        clips = sum(map(len, self.clips.values()))
        into = f"noise and the background recordings ({len(self.backgrounds):,})"
        if not self.backgrounds:
            into = "generated noise. Add a folder named background to fit the detector to your sites"
        return f"For the set {self.name}, {clips:,} short clips from class folders are mixed into {into}."


def mixed_sets(datasets: Mapping[str, Dataset], window_seconds: float) -> dict[str, MixedSet]:
    """One for training, if most clips in class folders are short; one for validation, if it has no times."""
    training = [one for one in datasets.values() if one.role == "train"]
    validation = [one for one in datasets.values() if one.role == "validation"]
    clips = short_clips(training, window_seconds)
    short = {path for paths in clips.values() for path in paths}
    if 2 * len(short) <= sum(len(sorted_by_folder(one)) for one in training):
        return {}
    used_up = tuple(
        one.name
        for one in training
        if one.kind == "weak"
        and all(path in short or one.labels[file] == Clip() for file, path in one.recordings.items())
    )
    sources, backgrounds = tuple(one.name for one in training if one.kind != "unlabelled"), empty(training)
    sets = [MixedSet(unused_name("mixed", datasets), "train", clips, backgrounds, sources, used_up)]
    if all(one.kind == "weak" for one in validation) and (held := short_clips(validation, window_seconds)):
        name, sources = (
            unused_name("mixed_validation", datasets),
            (*sources, *(one.name for one in validation)),
        )
        sets.append(MixedSet(name, "validation", held, empty(validation) or backgrounds, sources))
    return {one.name: one for one in sets}


def sorted_by_folder(dataset: Dataset) -> dict[Path, str]:
    """The recordings that have their class from a folder's name, and not from a table."""
    return {
        path: min(dataset.labels[file].untimed)
        for file, path in dataset.recordings.items()
        if dataset.labels[file].untimed and not dataset.sources.get(file)
    }


def short_clips(datasets: Iterable[Dataset], window_seconds: float) -> dict[str, list[Path]]:
    clips = defaultdict(list)
    labels = {path: label for one in datasets for path, label in sorted_by_folder(one).items()}
    for path, duration in readable_durations(labels).items():
        if 0 < duration <= SHORT * window_seconds:
            clips[labels[path]].append(path)
    return dict(sorted(clips.items()))


def empty(datasets: Iterable[Dataset]) -> list[Path]:
    """The recordings that are known to hold no class."""
    labelled = (one for one in datasets if one.kind != "unlabelled")
    return [path for one in labelled for file, path in one.recordings.items() if one.labels[file] == Clip()]
