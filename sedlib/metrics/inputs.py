"""Reads any system's output from files, and gives its clips the names that the truth uses."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from sedlib.data.labels import read_labels
from sedlib.data.labels.names import composed
from sedlib.data.labels.renaming import renamed, true_names
from sedlib.data.labels.retiming import retimed
from sedlib.data.records import Labels
from sedlib.data.score_tables import read_score_tables
from sedlib.data.scores import Scores, load_scores
from sedlib.metrics.evaluation import SystemOutput
from sedlib.util.errors import InputError
from sedlib.util.folders import find_files


def read_scores(path: Path, truth: Labels, scenarios: Collection[str]) -> SystemOutput:
    """A folder of score tables, or a store with one array or one for each metric."""
    arrays = {"": read_score_tables(path)} if path.is_dir() else load_scores(path)
    for name, scores in arrays.items():
        try:
            scores.require_numbers()
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        names, classes = true_names(scores.names, truth, path), tuple(map(composed, scores.classes))
        if len(set(classes)) < len(classes):
            raise InputError(f"{path}: has two classes that differ only in how their accents are stored")
        arrays[name] = replace(scores, names=tuple(names), classes=classes)

    def array(*names: str) -> Scores:
        if len(arrays) == 1:
            return next(iter(arrays.values()))
        if found := [arrays[name] for name in names if name in arrays]:
            return found[0]
        raise InputError(f"{path}: has no array {names[-1]!r}, only {', '.join(arrays)}")

    return SystemOutput({name: array(name, "psds1") for name in scenarios}, scores=array("collar_f1"))


def read_events(path: Path, truth: Labels, *places: Path | None) -> SystemOutput:
    """Detections in any label format. A clip that is not listed has none."""
    events = retimed(renamed(read_labels(path), truth, path), *places)
    if is_weak(events) and not any(clip.events for clip in events.values()):
        return SystemOutput(tags={name: clip.tags for name, clip in events.items()})
    return SystemOutput(events=events)


def read_operating_points(folder: Path, truth: Labels) -> SystemOutput:
    """One table of detections for each threshold."""
    paths = find_files(folder, {".tsv", ".csv", ".txt"})
    if not paths:
        raise InputError(f"{folder}: holds no tables of detections")
    return SystemOutput(operating_points=[renamed(read_labels(path), truth, path) for path in paths])


def is_weak(labels: Labels) -> bool:
    return any(clip.untimed for clip in labels.values())


def misspelled(classes: Iterable[str], true_classes: Collection[str]) -> dict[str, str]:
    """Classes that the truth has only with other capitals, punctuation or Unicode forms."""

    def plain(name: str) -> str:
        return "".join(filter(str.isalnum, normalize("NFKC", name).casefold())) or name

    spellings = {plain(name): name for name in true_classes}
    return {
        name: spellings[plain(name)]
        for name in classes
        if name not in true_classes and plain(name) in spellings
    }
