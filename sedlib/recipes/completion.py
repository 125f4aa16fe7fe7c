"""Which sets a first model looks at. Most projects need none, and then have no such job."""

from collections.abc import Iterable
from dataclasses import dataclass

from sedlib.config.data import Kind
from sedlib.data.corpus.dataset import Dataset
from sedlib.data.corpus.durations import readable_durations
from sedlib.data.stops import long_pauses
from sedlib.data.stores import NEARLY_ALL

LARGEST_FILES = 200  # of a set are measured, so that planning stays quick

PAUSE_NOTE = (
    "The labels of {} have long pauses. A first model will listen to those, and where the same sounds go on, "
    "they count as not known. `labelled: all` under data turns that off."
)


@dataclass(frozen=True)
class Completion:
    kinds: dict[str, Kind]
    """The sets whose labels pass through the first model, by name."""
    pausing: tuple[str, ...]
    """Those in which it may find stretches that are not known."""

    @property
    def notes(self) -> list[str]:
        return [PAUSE_NOTE.format(" and ".join(self.pausing))] * bool(self.pausing)


def plan_completion(datasets: Iterable[Dataset], window_seconds: float) -> Completion:
    """It never sees an eval set, nor changes labels that are synthetic or declared complete."""
    seen = sorted((one for one in datasets if one.role != "eval"), key=lambda one: one.name)
    strong = [one for one in seen if (one.kind, one.origin, one.labelled) == ("strong", "real", None)]
    weak = [one for one in seen if (one.kind, one.role) == ("weak", "train")]
    labels = {
        f"{one.name}/{file}": clip for one in strong for file, clip in one.part_labels(one.labels).items()
    }
    durations = {f"{one.name}/{file}": seconds for one in strong for file, seconds in longest(one).items()}
    pausing = sorted({pause.clip.partition("/")[0] for pause in long_pauses(labels, durations)})
    has_long = any(NEARLY_ALL * seconds > window_seconds for one in weak for seconds in longest(one).values())
    chosen = strong * bool(pausing) + weak * has_long
    return Completion(
        {one.name: one.kind for one in sorted(chosen, key=lambda one: one.name)}, tuple(pausing)
    )


def longest(dataset: Dataset) -> dict[str, float]:
    """The durations of the largest recordings that hold a class, or of their parts."""
    files = [
        file for file, path in dataset.recordings.items() if dataset.labels[file].tags and path.is_file()
    ]
    files.sort(key=lambda file: -dataset.recordings[file].stat().st_size)
    paths = {file: dataset.recordings[file] for file in files[:LARGEST_FILES]}
    durations = readable_durations(paths.values())
    return dataset.part_durations({file: durations.get(path, 0) for file, path in paths.items()})
