"""Reads declared sets: their recordings, and the labels of each."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path

from sedlib.config.classes import EVERYWHERE, Classes, Covers
from sedlib.config.data import DataSettings, Labelled
from sedlib.config.labels import LabelOptions
from sedlib.data.corpus.coverage import Statement, as_tags, combined
from sedlib.data.corpus.dataset import Dataset
from sedlib.data.corpus.layout import BACKGROUND_FOLDERS, UNLABELLED_FOLDERS, data_files, lies_in
from sedlib.data.corpus.matching import Recordings
from sedlib.data.corpus.naming import Naming, suggestion
from sedlib.data.corpus.unread import is_blank, is_unreadable_table, why_unread
from sedlib.data.labels import LABEL_SUFFIXES, is_label_file, is_own_detections, read_labels
from sedlib.data.labels.names import is_absolute
from sedlib.data.labels.sidecars import audio_name_for
from sedlib.data.records import Clip, Labels
from sedlib.util.folders import AUDIO_SUFFIXES, grouped

NO_LABELS_AFTER_ALL = (
    "looks like the labels, so the folders' names are not taken as classes. If it holds none, move it out of "
    "the data folder, or list the sets in the config"
)


@dataclass
class Listed:
    """What a set's label files say."""

    clips: dict[Path, list[Clip]] = field(default_factory=dict)
    """By recording, what each of its `sources` says."""
    spelling: dict[Path, str] = field(default_factory=dict)
    sources: dict[Path, list[Path]] = field(default_factory=lambda: defaultdict(list))
    missing: dict[str, tuple[Path, ...]] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    remarks: list[tuple[Path, str]] = field(default_factory=list)
    """The readers' warnings, which many files may share."""


def label_options(data: DataSettings) -> LabelOptions:
    names = data.label_options.audioset_names
    return data.label_options.model_copy(update={"audioset_names": names and data.locate(names)})


class SetReader:
    """Reads each folder and label file at most once, and only when a set needs it."""

    def __init__(
        self, data: DataSettings, classes: Classes | None = None, is_discovered: bool = False
    ) -> None:
        self.is_discovered, self.files_read = is_discovered, set[Path]()
        self.data, self.sets, self.options = data, data.sets, label_options(data)
        self.folders = {name: data.locate(place.audio) for name, place in self.sets.items()}
        self.sources = {
            name: list(map(data.locate, place.label_sources)) for name, place in self.sets.items()
        }
        self.truths = {name: data.locate(place.truth) for name, place in self.sets.items() if place.truth}
        self.excluded = {name: list(map(data.locate, place.exclude)) for name, place in self.sets.items()}
        self.listing = cache(lambda folder: data_files(folder, AUDIO_SUFFIXES) if folder.is_dir() else [])
        self.listed, self.clips = cache(self._listed), cache(self._clips)
        self.naming, self.labels_seen = Naming(classes), set[str]()
        self.described = set[Path]()
        """The label files that speak of a recording, and the recordings that their folder labels."""

    def read(self, name: str) -> Dataset:
        place, folder = self.sets[name], self.folders[name]
        listed, clips = self.listed(name), self.clips(name)
        names = {path: "/".join(path.parts[len(folder.parts) :]) for path in clips}
        if len(self.sources[name]) == 1 and self.sources[name][0].is_file():  # one table, whose names stay
            names |= {
                path: spelling for path, spelling in listed.spelling.items() if not is_absolute(spelling)
            }
        recordings = dict(sorted((file, path) for path, file in names.items()))
        sources = {file: tuple(listed.sources.get(path, ())) for file, path in recordings.items()}
        truth = self._truth(name, recordings.values())
        return Dataset(
            name=name,
            role=place.role,
            kind=place.kind,
            origin=place.origin,
            folder=folder,
            recordings=recordings,
            labels={file: clips[path] for file, path in recordings.items()},
            missing=tuple(sorted(listed.missing)),
            faults=(*listed.faults, *self._absent_folders(name)),
            truth=self.truths.get(name),
            warnings=(*listed.warnings, *self._unused(name), *truth.faults, *truth.warnings),
            sources=listed.missing | sources,
            withheld={
                file: combined([Statement(self.naming.apply(clip)) for clip in truth.clips[path]])
                for file, path in recordings.items()
                if path in truth.clips
            },
            withheld_faults=tuple(truth.faults),
            labelled=self._labelled(name),
        )

    def faults_of_settings(self) -> list[str]:
        """Once all sets are read: the names under `classes` and `covers` that fit nothing."""
        faults = self.naming.faults(self.labels_seen)
        classes = set(filter(None, map(self.naming.class_of, self.labels_seen)))
        places = {f"data.sets.{name}": place.covers for name, place in self.sets.items()}
        for key, covers in {"data": self.data.covers, **places}.items():
            for path, labels in (covers or {}).items():
                folder = self.data.locate(path)
                if path != EVERYWHERE and not any(lies_in(file, folder) for file in self.described):
                    faults.append(f"{key}.covers: {folder} is no label file, and holds none that is read")
                faults += [
                    f"{key}.covers: {label!r} is no class; {suggestion([label], classes)}"
                    for label in labels
                    if self.naming.class_of(label) not in classes
                ]
        return faults

    def _truth(self, name: str, recordings: Collection[Path]) -> Listed:
        """Read like labels. Nothing is known of a recording without a row."""
        if not (source := self.truths.get(name)):
            return Listed()
        truth = self._match(name, [source], [name])
        truth.faults += [
            f"{source}: {', '.join(sorted(clip.untimed))} in {truth.spelling[path]} has no times"
            for path, clips in truth.clips.items()
            for clip in clips
            if clip.untimed
        ]
        unknown = [path for path in recordings if path not in truth.clips]
        if len(unknown) == len(recordings) and not truth.faults:
            truth.faults.append(f"{source}: names no recording of the set {name}")
        elif unknown:
            truth.warnings.append(
                f"{source}: recordings without a row, whose pseudo labels are not scored: "
                f"{len(unknown)}, such as {unknown[0].name}"
            )
        return truth

    def _audio(self, name: str) -> list[Path]:
        paths, excluded = self.listing(self.folders[name]), self.excluded[name]
        return [path for path in paths if not lies_in(path, *excluded)] if excluded else paths

    def _neighbours(self, name: str) -> list[str]:
        """The other sets that may hold recordings from this set's folder."""
        own = self.folders[name]
        return [
            other
            for other, folder in self.folders.items()
            if other != name and (lies_in(folder, own) or lies_in(own, folder))
        ]

    def _takes_the_rest(self, name: str) -> bool:
        return self.sets[name].kind == "unlabelled" and not self.sources[name]

    def _clips(self, name: str) -> dict[Path, Clip]:
        """Label files come first, then the names of folders. An unlabelled set takes what is left."""
        place, listed = self.sets[name], self.listed(name)
        if self._takes_the_rest(name):
            others = [
                self.clips(other) for other in self._neighbours(name) if not self._takes_the_rest(other)
            ]
            taken = set[Path]().union(*others)
            return {path: Clip() for path in self._audio(name) if path not in taken}
        said = {path: dict(zip(listed.sources[path], own, strict=True)) for path, own in listed.clips.items()}
        if place.class_folders or place.background:
            taken = set(said).union(*(self.listed(other).clips for other in self._neighbours(name)))
            said |= {path: {path: clip} for path, clip in self._labels_by_folder(name) if path not in taken}
        if place.kind == "unlabelled":
            return dict.fromkeys(said, Clip())
        clips = dict(self._known(name, said))
        return clips if place.kind == "strong" else {path: as_tags(clip) for path, clip in clips.items()}

    def _known(self, name: str, said: dict[Path, dict[Path, Clip]]) -> Iterator[tuple[Path, Clip]]:
        """`said` has each recording's clips by label file. A folder's name stands under the recording."""
        marks_all, covers = self._labelled(name) != "some", self._covers(name)
        backgrounds = self._backgrounds(name)
        for path, clips in said.items():
            self.described.update(clips)
            statements = []
            for source, clip in clips.items():
                self.labels_seen |= clip.tags
                is_background = clip == Clip() and (source == path or lies_in(path, *backgrounds))
                covered = next((labels for place, labels in covers if lies_in(source, place)), None)
                statements.append(Statement(self.naming.apply(clip), covered, marks_all or is_background))
            yield path, combined(statements)

    def _labelled(self, name: str) -> Labelled | None:
        return self.sets[name].labelled or (self.data.labelled if self._has_real_labels(name) else None)

    def _covers(self, name: str) -> list[tuple[Path, set[str]]]:
        """Places with the classes that they cover, the innermost first."""
        covers: Covers = self.sets[name].covers or (self._has_real_labels(name) and self.data.covers) or {}
        places = {
            path if path == EVERYWHERE else self.data.locate(path): labels for path, labels in covers.items()
        }
        return [
            (place, set(filter(None, map(self.naming.class_of, places[place]))))
            for place in sorted(places, key=lambda place: -len(place.parts))
        ]

    def _has_real_labels(self, name: str) -> bool:
        """What `data` says of the labels does not hold for generated ones."""
        return self.sets[name].kind != "unlabelled" and self.sets[name].origin == "real"

    def _labels_by_folder(self, name: str) -> Iterator[tuple[Path, Clip]]:
        place, backgrounds = self.sets[name], self._backgrounds(name)
        base = place.class_folders and self.data.locate(place.class_folders)
        for path in self._audio(name):
            folders = path.parts[len(base.parts) : -1] if base and lies_in(path, base) else ()
            words = {folder.casefold() for folder in folders}
            if folders and words.isdisjoint(UNLABELLED_FOLDERS | BACKGROUND_FOLDERS):
                yield path, Clip(untimed=frozenset(() if lies_in(path, *backgrounds) else folders[:1]))
            elif words.isdisjoint(UNLABELLED_FOLDERS) and (folders or lies_in(path, *backgrounds)):
                yield path, Clip()

    def _backgrounds(self, name: str) -> list[Path]:
        background = self.sets[name].background
        return [self.folders[name]] if background is True else list(map(self.data.locate, background or ()))

    def _listed(self, name: str) -> Listed:
        # Sets may share label files. A row for another set's recording is then not missing here.
        sharing = [other for other, sources in self.sources.items() if set(sources) & set(self.sources[name])]
        return self._match(name, self.sources[name], sharing)

    def _match(self, name: str, sources: list[Path], sharing: list[str]) -> Listed:
        listed, own = Listed(), set(self._audio(name))
        recordings = Recordings(dict.fromkeys(path for other in sharing for path in self._audio(other)))
        files = list(self._label_files(name, sources, recordings, listed))
        listed.warnings += grouped(listed.remarks)
        outdone = recordings.outdone((spelling, file) for file, labels in files for spelling in labels)
        for file, labels in files:
            seen: dict[Path, str] = {}
            for spelling, clip in labels.items():
                found = [] if spelling in outdone else recordings.find(spelling, file)
                if not found:
                    listed.missing[spelling] = (file,)
                elif len(found) > 1:
                    listed.faults.append(f"{file}: {spelling} may be {found[0]} or {found[1]}")
                elif seen.setdefault(path := found[0], spelling) != spelling:
                    listed.faults.append(f"{file}: {seen[path]} and {spelling} both stand for {path}")
                elif path in own:
                    listed.clips.setdefault(path, []).append(clip)
                    listed.spelling[path] = spelling
                    listed.sources[path].append(file)
        return listed

    def _label_files(
        self, name: str, sources: list[Path], recordings: Recordings, listed: Listed
    ) -> Iterator[tuple[Path, Labels]]:
        everyones = [*chain(*self.sources.values()), *self.truths.values()]
        for source in sources:
            if source.is_file():
                labels = self._read_file(source, listed)
                if self.is_discovered and not labels and is_unreadable_table(source, self.options):
                    listed.faults.append(f"{source}: {NO_LABELS_AFTER_ALL}")
                yield source, labels
                continue
            if not source.is_dir():
                listed.faults.append(f"{source}: no such file or folder (the labels of the set {name})")
                continue
            skipped = [other for other in everyones + self.excluded[name] if source in other.parents]
            for file in data_files(source, LABEL_SUFFIXES):
                if not lies_in(file, *skipped):
                    yield file, self._read_found(file, recordings, listed)

    def _read_found(self, file: Path, recordings: Recordings, listed: Listed) -> Labels:
        """A file in a folder of labels, which may also hold notes and other text."""
        namesake = audio_name_for(file)
        has_recording = bool(recordings.find(namesake, file))
        if not is_own_detections(file):
            if is_blank(file):
                return {namesake: Clip()} if has_recording else {}
            if is_label_file(file, self.options):
                return self._read_file(file, listed)
        if warning := why_unread(file, has_recording, self.options):
            listed.warnings.append(warning)
        return {}

    def _read_file(self, file: Path, listed: Listed) -> Labels:
        self.files_read.add(file)
        remarks: list[str] = []
        labels = read_labels(file, faults=listed.faults, options=self.options, warnings=remarks)
        listed.remarks += [(file, remark.removeprefix(f"{file}: ")) for remark in remarks]
        return labels

    def _absent_folders(self, name: str) -> list[str]:
        place = self.sets[name]
        folders = [self.folders[name], *self._backgrounds(name), *self.excluded[name]]
        folders += [self.data.locate(place.class_folders)] if place.class_folders else []
        return [
            f"{folder}: no such folder (set {name})"
            for folder in dict.fromkeys(folders)
            if not folder.is_dir()
        ]

    def _unused(self, name: str) -> list[str]:
        unused = set(self._audio(name)).difference(self.clips(name))
        for other in self._neighbours(name):
            unused = unused and unused.difference(self.clips(other))
        if not unused:
            return []
        return [f"{self.folders[name]}: unused for lack of labels: {len(unused)}, such as {min(unused).name}"]
