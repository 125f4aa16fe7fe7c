"""Finds the sets under a folder. docs/data.md shows the layouts."""

import os
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from sedlib.config.data import DataSettings, Kind, Role, SetSettings
from sedlib.data.corpus.beside_folders import is_metadata, repeats_folders
from sedlib.data.corpus.desed import ROLES, desed_sets, table_kind
from sedlib.data.corpus.findings import condensed
from sedlib.data.corpus.layout import BACKGROUND_FOLDERS, UNLABELLED_FOLDERS, data_files, lies_in
from sedlib.data.corpus.matching import Recordings
from sedlib.data.corpus.reading import label_options
from sedlib.data.corpus.unread import is_blank, is_unreadable_table, why_unread
from sedlib.data.labels import LABEL_SUFFIXES, is_label_file, is_own_detections, read_labels
from sedlib.data.labels.sidecars import audio_name_for
from sedlib.util.errors import InputError
from sedlib.util.folders import AUDIO_SUFFIXES, is_audio_name, suffix_of, unreadable_in

FILLER = {"labels", "label", "annotations", "set", "strong", "weak", "metadata", "events", ""}
"""Words beside the role in a table's name, as in test_labels.csv."""
UNREADABLE_TABLES = 3
"""So many are given to a set, to have their faults reported."""


def discover(data: DataSettings) -> dict[str, SetSettings]:
    """The sets under `data.root`. Those that take the recordings without labels may turn out empty."""
    root = data.locate(Path())
    sets = desed_sets(data, Path())
    if any(place.origin == "real" for _, place in sets):
        # Beside such a corpus lie sound banks and copies. Only the output of `sedlib synthesize` joins it.
        linked = {data.locate(place.audio).resolve() for _, place in sets}
        for folder in sorted(root.glob("[!.]*/metadata")):
            sets += [
                (name, place)
                for name, place in desed_sets(data, Path(folder.parent.name))
                if place.origin == "synthetic" and data.locate(place.audio).resolve() not in linked
            ]
    else:
        sets = _search(data, root)
    if all(place.kind == "unlabelled" for _, place in sets):
        raise InputError(_why_no_labels(data, root))
    return _with_distinct_names(sets)


def _why_no_labels(data: DataSettings, root: Path) -> str:
    files = data_files(root, LABEL_SUFFIXES)
    unread = condensed(filter(None, (why_unread(file, False, label_options(data)) for file in files)))
    tables = [file for file in files if suffix_of(file.name) in (".tsv", ".csv")]
    cause = (
        f"{root}: found audio but no labels; add label files beside the recordings or a table of them, "
        "or sort the recordings into a folder per class"
    )
    if tables and not unread:
        cause += f". {tables[0]} lacks the columns filename and event_label"
    return "\n".join([cause, *unread])


def _search(data: DataSettings, root: Path) -> list[tuple[str, SetSettings]]:
    files = data_files(root, AUDIO_SUFFIXES | LABEL_SUFFIXES)
    if not any(is_audio_name(path.name) for path in files):
        raise InputError("\n".join([f"{root}: holds no audio files", *unreadable_in(root)]))
    tops = sorted(path.parent.relative_to(root) for path in _named_folders(files, root, {"metadata"}))
    layouts = {top: found for top in tops if (found := desed_sets(data, top))}
    taken = [root / top / part for top in layouts for part in ("audio", "metadata", "withheld")]
    tree = Tree(data, [path for path in files if not lies_in(path, *taken)], taken)
    return [*tree.sets(), *(one for found in layouts.values() for one in found)]


@dataclass(frozen=True, order=True)
class Area:
    """A folder whose recordings have one role: train/, validation/, test/, or the root without those."""

    folder: Path
    role: Role


class Tree:
    """The recordings and label files outside DESED's layout."""

    def __init__(self, data: DataSettings, files: list[Path], taken: list[Path]) -> None:
        self.data, self.root, self.options = data, data.locate(Path()), label_options(data)
        self.taken = [path for path in taken if path.is_dir()]
        audio = [path for path in files if is_audio_name(path.name)]
        self.recordings, self.area_of = Recordings(audio), _areas(audio, self.root)
        self.areas = sorted(set(self.area_of.values()))
        self.sidecars = defaultdict[Area, list[Path]](list)
        self.tables = defaultdict[tuple[Area, Kind], list[Path]](list)
        self.unreadable: list[Path] = []
        for path in files:
            if audio and not is_audio_name(path.name) and path.is_file() and not is_own_detections(path):
                self._place(path)
        self._drop_repeat_of_folders()
        self._place_unreadable()

    def sets(self) -> Iterator[tuple[str, SetSettings]]:
        labelled = self._labelled_areas()
        for area in sorted(labelled | set(self.areas)):
            kinds: list[Kind] = ["strong", "weak"]
            sources = {kind: found for kind in kinds if (found := self._sources(area, kind))}
            for index, (kind, labels) in enumerate(sources.items()):
                background = () if index else self._backgrounds(area)
                yield self._set(
                    area, kind, labels=labels[0] if len(labels) == 1 else labels, background=background
                )
            if self._may_hold_classes(area, labelled) and (base := self._class_folders(area)):
                yield self._set(
                    area, "weak", class_folders=self._relative([base])[0], background=self._backgrounds(area)
                )
            elif not sources and (background := self._backgrounds(area)):
                has_strong = bool(self.sidecars) or any(kind == "strong" for _, kind in self.tables)
                yield self._set(area, "strong" if has_strong else "weak", background=background)
            if area.role == "train":
                yield self._set(area, "unlabelled")

    def _place(self, file: Path) -> None:
        """Give a label file to the areas whose recordings it speaks of."""
        namesakes = self.recordings.find(audio_name_for(file), file)
        has_peers = bool(namesakes) and self.area_of[namesakes[0]] in self.sidecars  # saves opening them all
        if not (has_peers or is_blank(file) or is_label_file(file, self.options)):
            self.unreadable += [file] * is_unreadable_table(file, self.options)
        elif namesakes:
            self.sidecars[self.area_of[namesakes[0]]].append(file)
        elif not is_blank(file) and (kind := table_kind(file, self.data)) != "unlabelled":
            for area in self._areas_of_table(file):
                self.tables[area, kind].append(file)

    def _drop_repeat_of_folders(self) -> None:
        """Class folders say more than a table of the same tags, since their short clips can be mixed."""
        area = self.areas[0] if len(self.areas) == 1 else None
        if not area or self.sidecars or list(self.tables) != [(area, "weak")]:
            return
        if (classes := self._classes_by_folder(area)) and all(
            repeats_folders(file, read_labels(file, faults=[], options=self.options), classes)
            for file in self.tables[area, "weak"]
        ):
            self.tables.clear()

    def _place_unreadable(self) -> None:
        """Where folders would be taken as classes in their stead, or no labels are left, they are faults."""
        if not self.unreadable:
            return
        labelled = self._labelled_areas()
        by_folders = {
            a: self._classes_by_folder(a) for a in self.areas if self._may_hold_classes(a, labelled)
        }
        folders = {name for classes in by_folders.values() for name in classes.values()}
        suspects = [file for file in self.unreadable if not (folders and is_metadata(file, folders))]
        for area in self.areas:
            others = [other.folder for other in self.areas if not lies_in(area.folder, other.folder)]
            near = [file for file in suspects if not lies_in(file, *others)]
            if near and (by_folders.get(area) or not (labelled or self.taken)):
                self.tables[area, "strong"] += near[:UNREADABLE_TABLES]

    def _labelled_areas(self) -> set[Area]:
        return {area for area, _ in self.tables} | set(self.sidecars)

    def _areas_of_table(self, table: Path) -> set[Area]:
        areas = set(self.areas)
        if len(areas) > 1:
            names = read_labels(table, faults=[], options=self.options)
            areas = {self.area_of[path] for name in names for path in self.recordings.find(name, table)}
        areas = areas or {next((a for a in reversed(self.areas) if lies_in(table, a.folder)), self.areas[0])}
        words = set(re.split(r"[\W_]+", table.stem.lower())) - FILLER
        role = ROLES.get(words.pop()) if len(words) == 1 else None
        if role is None:
            return areas
        return {area for area in areas if area.role == role} or {Area(area.folder, role) for area in areas}

    def _sources(self, area: Area, kind: Kind) -> tuple[Path, ...]:
        sidecars = self.sidecars.get(area) if kind == "strong" else None
        folder = [_common_folder(sidecars)] if sidecars else []
        return self._relative([*folder, *self.tables.get((area, kind), ())])

    def _audio(self, area: Area) -> list[Path]:
        return [path for path, owner in self.area_of.items() if owner == area]

    def _backgrounds(self, area: Area) -> tuple[Path, ...]:
        return self._relative(sorted(_named_folders(self._audio(area), area.folder, BACKGROUND_FOLDERS)))

    def _may_hold_classes(self, area: Area, labelled: set[Area]) -> bool:
        """Beside label files or a folder train/, other folders are sites or days, not classes."""
        peers = [other for other in self.areas if other.role == area.role]
        return labelled.isdisjoint(peers) and (area.folder != self.root or len(peers) == 1)

    def _ordinary_audio(self, area: Area) -> list[Path]:
        audio = self._audio(area)
        special = _named_folders(audio, area.folder, BACKGROUND_FOLDERS | UNLABELLED_FOLDERS)
        return [path for path in audio if not lies_in(path, *special)]

    def _classes_by_folder(self, area: Area) -> dict[Path, str]:
        if not (base := self._class_folders(area)):
            return {}
        return {
            path: path.parts[len(base.parts)] for path in self._ordinary_audio(area) if path.parent != base
        }

    def _class_folders(self, area: Area) -> Path | None:
        if not (audio := self._ordinary_audio(area)):
            return None
        base = _common_folder(audio)
        is_only_class = base != area.folder and (area.role != "train" or bool(self._backgrounds(area)))
        has_classes = len({path.parts[len(base.parts)] for path in audio if path.parent != base}) > 1
        if has_classes or (base == area.folder and any(path.parent != base for path in audio)):
            return base
        return base.parent if is_only_class else None

    def _set(self, area: Area, kind: Kind, **labels: object) -> tuple[str, SetSettings]:
        inner = [other.folder for other in self.areas] + self.taken
        place = {
            "audio": area.folder.relative_to(self.root),
            "role": area.role,
            "kind": kind,
            "exclude": self._relative(folder for folder in inner if area.folder in folder.parents),
        }
        given = {key: value for key, value in labels.items() if value}
        return kind if area.role == "train" else area.role, SetSettings.model_validate(place | given)

    def _relative(self, paths: Iterable[Path]) -> tuple[Path, ...]:
        return tuple(path.relative_to(self.root) for path in paths)


def _areas(audio: list[Path], root: Path) -> dict[Path, Area]:
    folders = _named_folders(audio, root, ROLES)
    if all(ROLES[folder.name.casefold()] == "train" for folder in folders):
        folders -= {path.parent for path in audio}  # alone and full of audio, train/ is the class of trains
    areas = [Area(folder, ROLES[folder.name.casefold()]) for folder in folders] + [Area(root, "train")]
    return {path: next(area for area in areas if lies_in(path, area.folder)) for path in audio}


def _named_folders(files: Iterable[Path], top: Path, names: Iterable[str]) -> set[Path]:
    """The outermost folders below `top`, on the way to `files`, that have one of `names`."""
    found, wanted = set(), set(names)
    for parts in {path.parts[len(top.parts) : -1] for path in files}:
        depths = [depth for depth, part in enumerate(parts, 1) if part.casefold() in wanted]
        found |= {top.joinpath(*parts[:depth]) for depth in depths[:1]}
    return found


def _common_folder(files: Iterable[Path]) -> Path:
    return Path(os.path.commonpath(list({path.parent for path in files})))


def _with_distinct_names(sets: list[tuple[str, SetSettings]]) -> dict[str, SetSettings]:
    named: dict[str, SetSettings] = {}
    for name, place in sets:
        stem = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-") or "set"
        named[unused_name(stem, named)] = place
    return named


def unused_name(stem: str, taken: Container[str]) -> str:
    """`stem`, or else the first of `stem_2`, `stem_3` and so on that no set has."""
    options = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(option for option in options if option not in taken)
