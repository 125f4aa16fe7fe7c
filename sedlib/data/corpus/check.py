"""Checks of audio, of labels, and across sets. Each reports all that it finds instead of stopping."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from math import inf
from pathlib import Path

from sedlib.config.data import DataSettings
from sedlib.data.audio.reading import AudioInfo, missing_band, probe, stream
from sedlib.data.audio.timing import Timing
from sedlib.data.corpus.dataset import Dataset
from sedlib.data.corpus.findings import ALIKE, CLIPPED, MERGED, RARE, UNTRAINED, Findings
from sedlib.data.corpus.fingerprints import digests
from sedlib.data.labels.names import composed
from sedlib.data.labels.repair import merge_events
from sedlib.data.labels.retiming import timing_of
from sedlib.data.records import Clip, Event, Labels
from sedlib.data.stretches import Stretch, joined, without
from sedlib.util.errors import InputError
from sedlib.util.folders import grouped
from sedlib.util.progress import Progress

__all__ = ["Findings", "check_audio", "check_corpus", "check_labels", "training_classes"]

TYPO_RARITY = 5
AS_PLAYED = (
    "the recording is slowed, or stored without its pauses; these times are taken as an editor shows them "
    "for the file, and turned into real ones"
)
WHICH_TIMES = (
    "; the recording is slowed, or stored without its pauses, so a DCASE table must have real times, and an "
    "editor's labels those that it shows for the file"
)


def check_audio(
    dataset: Dataset,
    data: DataSettings,
    *,
    decode: bool = False,
    channel: int | None = None,
    band: tuple[float, float] = (0, 0),
) -> tuple[dict[str, float], Findings]:
    """The durations of the readable recordings. `decode` also finds damage between a file's two ends."""

    def inspect(path: Path) -> AudioInfo | str:
        try:
            info = probe(path)
            if channel and channel > info.channels:
                return f"{path}: has no channel {channel}; it has {info.channels}"
            for _ in stream(path, info.rate, channel) if decode else ():
                pass
        except (InputError, OSError) as error:
            return str(error) if isinstance(error, InputError) else f"{path}: {error.strerror}"
        return info

    findings, durations, remarks = Findings(), {}, []
    progress = Progress(f"{dataset.name}: recordings checked", len(dataset.recordings))
    with ThreadPoolExecutor(4 if decode else 1) as pool:
        results = zip(dataset.recordings, pool.map(inspect, dataset.recordings.values()), strict=True)
        for done, (name, result) in enumerate(results, 1):
            if isinstance(result, str):
                findings.errors.append(result)
            else:
                durations[name] = result.duration
                path = dataset.recordings[name]
                remarks += [(path, remark) for remark in (*result.remarks, *missing_band(result.rate, band))]
            progress.update(done)
    findings.warnings.extend(grouped(remarks))
    return durations, findings + _check_missing(dataset, data)


def _check_missing(dataset: Dataset, data: DataSettings) -> Findings:
    findings = Findings(counts={"missing": len(dataset.missing)})
    if not dataset.recordings:
        findings.errors.append(f"{dataset.folder}: the set {dataset.name} has no recordings")
    if dataset.missing:
        total = len(dataset.missing) + len(dataset.recordings)
        summary = f"{dataset.folder}: {len(dataset.missing):,} of {total:,} listed recordings are missing"
        if data.skip_missing:
            findings.warnings.append(f"{summary} and skipped, such as {dataset.missing[0]}")
        else:
            findings.errors.append(f"{summary}; add them, or set skip_missing: true under data")
            findings.errors.extend(
                f"{_place(dataset, name)}: no recording {name}" for name in dataset.missing
            )
    return findings


def check_labels(dataset: Dataset, durations: Mapping[str, float]) -> tuple[Labels, Findings]:
    """The repaired labels of the recordings in `durations`, in real time."""
    findings = Findings(list(dataset.faults), list(dataset.warnings), {"merged": 0, "clipped": 0})
    clean, moved = {}, []
    for name, clip in dataset.labels.items():
        if dataset.kind == "strong" and clip.untimed:
            findings.errors.append(
                f"{_place(dataset, name)}: {', '.join(sorted(clip.untimed))} in {name} has no times; "
                "add them, or give the set kind: weak"
            )
        if name in durations:
            timing = timing_of(dataset.recordings[name]) if clip.marks else Timing()
            if not timing.is_plain and any(mark.as_played for mark in clip.marks):
                moved.append((_place(dataset, name), AS_PLAYED))
            clean[name] = _repaired(dataset, name, durations[name], timing, findings)
    findings.warnings.extend(grouped(moved))
    scored = (name for name, clip in clean.items() if any(event.score is not None for event in clip.events))
    if first := next(scored, None):
        findings.warnings.append(
            f"{_place(dataset, first)}: has scores, as detections do; every row counts as true"
        )
    return clean, findings


def _repaired(dataset: Dataset, name: str, duration: float, timing: Timing, findings: Findings) -> Clip:
    """Stretches other than events often run to the end of time, so they are clipped without a word."""
    clip = timing.real(dataset.labels[name])
    findings.errors.extend(
        f"{_describe(dataset, name, one)} lies after the end of {name} at {duration:.10g} s"
        for one in clip.reviewed + tuple(one for one in clip.unknown if one.line)
        if one.onset >= duration
    )

    def clipped(stretches: Iterable[Event]) -> Iterator[Event]:
        return (replace(one, offset=min(one.offset, duration)) for one in stretches if one.onset < duration)

    events = list(_inside(dataset, name, clip.events, duration, timing, findings))
    return replace(replace(clip, events=()).changed(clipped), events=_merged(dataset, name, events, findings))


def _inside(
    dataset: Dataset, name: str, events: Iterable[Event], duration: float, timing: Timing, findings: Findings
) -> Iterator[Event]:
    hint = "" if timing.is_plain else WHICH_TIMES
    for event in events:
        if timing.is_left_out(event.onset, event.offset):
            findings.errors.append(f"{_describe(dataset, name, event)} lies in a pause of {name}{hint}")
        if event.offset <= duration:
            yield event
            continue
        recording = f"{name} at {duration:.10g} s"
        if event.onset >= duration:
            findings.errors.append(
                f"{_describe(dataset, name, event)} lies after the end of {recording}{hint}"
            )
            continue
        if _is_own(dataset, name, event):
            findings.warnings.append(f"{_describe(dataset, name, event)} {CLIPPED} {recording}")
            findings.counts["clipped"] += 1
        yield replace(event, offset=duration)


def _merged(dataset: Dataset, name: str, events: list[Event], findings: Findings) -> tuple[Event, ...]:
    merged = merge_events(events)
    if len(merged) < len(events):
        own = [event for event in events if _is_own(dataset, name, event)]
        findings.counts["merged"] += len(own) - sum(_is_own(dataset, name, event) for event in merged)
        firsts = {(event.onset, event.label, event.line) for event in merged}
        findings.warnings.extend(
            f"{_describe(dataset, name, event)} {MERGED}"
            for event in own
            if (event.onset, event.label, event.line) not in firsts
        )
    return merged


def _is_own(dataset: Dataset, name: str, event: Event) -> bool:
    """Of the sets that share a recording, the one in which an event starts reports its repair."""
    return any(start <= event.onset < end for start, end in dataset.parts.get(name, [(0, inf)]))


def _describe(dataset: Dataset, name: str, event: Event) -> str:
    line = f":{event.line}" if event.line else ""
    return f"{_place(dataset, name)}{line}: {event.label} from {event.onset:.10g} to {event.offset:.10g} s"


def _place(dataset: Dataset, name: str) -> str:
    return " or ".join(map(str, dataset.sources.get(name) or [dataset.folder / name]))


def training_classes(sets: Mapping[str, Dataset]) -> tuple[str, ...]:
    return tuple(sorted(_classes(found for found in sets.values() if found.role == "train")))


def check_corpus(sets: Mapping[str, Dataset], cache: Path) -> Findings:
    """What no set shows alone: leaks into validation and eval, and classes that do not line up."""
    findings, trained = _check_leaks(sets, cache), set(training_classes(sets))
    if not trained:
        findings.errors.append("no training set has a labelled event")
    alike = defaultdict(list)
    for label in sorted(_classes(sets.values())):
        alike[_skeleton(label)].append(label)
    for labels in alike.values():
        if len(labels) > 1:
            places = (f"{label!r} ({_first_place(sets.values(), label)})" for label in labels)
            findings.warnings.append(f"{' and '.join(places)} {ALIKE}")
    findings.warnings.extend(_check_typos(sets.values()))
    if absent := trained - _classes(found for found in sets.values() if found.role == "validation"):
        findings.warnings.append(
            f"validation lacks these classes, so they cannot be tuned: {', '.join(sorted(absent))}"
        )
    for found in sets.values():
        findings.warnings.extend(
            f"{_first_place([found], label)}: {label!r} is in {found.name} {UNTRAINED}"
            for label in sorted(found.classes - trained)
        )
    return findings


def _check_leaks(sets: Mapping[str, Dataset], cache: Path) -> Findings:
    # Empty files and broken links are for `check_audio` to report.
    paths = {path for found in sets.values() for path in found.recordings.values()}
    content = digests([path for path in paths if path.is_file() and path.stat().st_size], cache)
    findings = Findings()
    holders = defaultdict[str, dict[tuple[str, tuple[Stretch, ...]], tuple[Dataset, Path]]](dict)
    for found in sorted(sets.values(), key=lambda found: ["train", "validation", "eval"].index(found.role)):
        for name, path in found.recordings.items():
            if path not in content:
                continue
            parts = found.parts.get(name, ((0, inf),))
            for (role, taken), (other, twin) in holders[content[path]].items():
                if role != found.role and without(parts, taken) != joined(parts):
                    copy = "" if twin == path else f", as {twin}"
                    messages = findings.errors if role == "train" else findings.warnings
                    messages.append(
                        f"{path}: is in {found.name} and also in {other.name}{copy}; keep it in one"
                    )
                    break
            holders[content[path]].setdefault((found.role, parts), (found, path))
    return findings


def _classes(sets: Iterable[Dataset]) -> set[str]:
    return {label for found in sets for label in found.classes}


def _skeleton(label: str) -> str:
    """A class name without its case, spaces, joining marks and plural."""
    return re.sub(r"(?<=\w\w)(e?s|e)$", "", re.sub(r"[\s_.?-]", "", composed(label).casefold()))


def _check_typos(sets: Collection[Dataset]) -> Iterator[str]:
    """Rare names that are one slip of the keyboard from a much more common one."""
    clips = [clip for found in sets for clip in found.part_labels(found.labels).values()]
    counts = Counter(label for clip in clips for label in clip.occurrences)
    usual: dict[str, str] = {}
    for label, count in counts.most_common():
        word = label.casefold()
        slips = {word, *(word[:i] + word[i + 1 :] for i in range(len(word)) if word[i].isalpha())}
        near = sorted(
            {usual.setdefault(slip, label) for slip in slips if len(slip) > 2}, key=counts.__getitem__
        )
        if near and counts[near[-1]] >= TYPO_RARITY * count and _skeleton(near[-1]) != _skeleton(label):
            yield f"{_first_place(sets, label)}: {label!r} {RARE} {near[-1]!r}?"


def _first_place(sets: Iterable[Dataset], label: str) -> str:
    found, name, clip = next(
        (s, name, clip) for s in sets for name, clip in s.labels.items() if label in clip.tags
    )
    line = next((event.line for event in clip.events if event.label == label), None)
    return _place(found, name) + (f":{line}" if line else "")
