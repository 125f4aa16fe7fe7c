"""What the report shows of a set: its size, its curves and the mistakes made on it."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sedlib.config.audio import AudioSettings, FeatureSettings
from sedlib.data.corpus.findings import Findings
from sedlib.data.labels import read_durations, read_labels
from sedlib.data.records import Clip, Event, Labels
from sedlib.data.scores import load_scores
from sedlib.data.stores import Store
from sedlib.data.stretches import not_known
from sedlib.metrics.psds import SCENARIOS, psd_roc
from sedlib.metrics.timeline import true_timeline
from sedlib.report import charts
from sedlib.report.examples import Mistake, event_mistakes, tag_mistakes, varied
from sedlib.report.excerpts import as_mp3, playback_speed, read_span, span_around


@dataclass(frozen=True)
class UsedSet:
    name: str
    role: str
    kind: str
    seconds: float
    findings: Findings
    not_known: Sequence[float] = ()
    """Each class's share of the time, if the labels leave any open."""

    @classmethod
    def read(
        cls,
        name: str,
        role: str,
        kind: str,
        classes: Sequence[str],
        clips: Path,
        findings: Path,
        labels: Path,
    ) -> "UsedSet":
        durations, truth = read_durations(clips), {} if kind == "unlabelled" else read_labels(labels)
        is_complete = all(clip.is_complete for clip in truth.values())
        shares = [] if is_complete else true_timeline(truth, durations, classes).unknown_shares
        found = Findings(**json.loads(findings.read_bytes()))
        return cls(name, role, kind, sum(durations.values()), found, shares)


@dataclass(frozen=True)
class Example:
    mistake: Mistake
    start: float
    end: float
    other_classes: list[str]
    """Those that the truth has in the excerpt, or without times in the recording."""
    picture: bytes
    sound: bytes


@dataclass(frozen=True)
class Gallery:
    """The worst mistakes of one kind."""

    total: int
    mistimed: int
    examples: list[Example]


@dataclass(frozen=True)
class Review:
    missed: Gallery
    false: Gallery
    speed: float


@dataclass(frozen=True)
class ScoredSet:
    name: str
    metrics: dict[str, Any]
    """Its entry of metrics.json."""
    labels: Path
    events: Path
    scores: Path
    audio: Path

    @property
    def timed(self) -> bool:
        return "collar_f1" in self.metrics

    @property
    def classes(self) -> list[str]:
        return list(self.metrics["per_class"])

    @cached_property
    def truth(self) -> Labels:
        return read_labels(self.labels)

    @cached_property
    def support(self) -> Counter[str]:
        """Each class's true events, or its clips where times are not scored."""
        clips = self.truth.values()
        if self.timed:
            return Counter(event.label for clip in clips for event in clip.events)
        return Counter(tag for clip in clips for tag in clip.tags)

    def roc_charts(self) -> dict[str, bytes]:
        """By scenario."""
        scenarios = {
            name: scenario for name, scenario in SCENARIOS.items() if self.metrics.get(name) is not None
        }
        stored = load_scores(self.scores) if scenarios else {}
        return {
            name: charts.roc_chart(
                psd_roc(stored[name], self.truth, scenario=scenario, classes=self.classes),
                charts.colours(self.classes),
            )
            for name, scenario in scenarios.items()
        }

    def review(self, settings: AudioSettings, features: FeatureSettings) -> Review:
        audio, detected = Store(self.audio), read_labels(self.events)
        rate, durations = audio.index.rate, audio.index.durations
        band = features.low_hz, features.high_hz or rate / 2
        speed = playback_speed(band[1])

        def example(mistake: Mistake) -> Example:
            name, event = mistake.recording, mistake.event
            start, end = span_around(event, durations[name], settings.clip_seconds, speed)
            samples, true = read_span(audio, name, start, end), self.truth[name]
            sounding = {one.label for one in true.events if one.onset < end and one.offset > start}
            marked, found = (_bars(clip, event.label, end) for clip in (true, detected.get(name, Clip())))
            unknown = [] if event.label in true.untimed else not_known(true, event.label, end)
            return Example(
                mistake,
                start,
                end,
                other_classes=sorted((sounding | true.untimed) - {event.label}),
                picture=charts.excerpt_chart(samples, rate, start, band, event, marked, found, unknown),
                sound=as_mp3(samples, rate * speed),
            )

        def gallery(mistakes: list[Mistake]) -> Gallery:
            mistimed = sum(mistake.mistimed for mistake in mistakes)
            return Gallery(len(mistakes), mistimed, [example(mistake) for mistake in varied(mistakes)])

        missed, false = (
            event_mistakes(self.truth, detected, self.classes, durations)
            if self.timed
            else tag_mistakes(self.truth, detected, self.classes, durations)
        )
        return Review(gallery(missed), gallery(false), speed)


def _bars(clip: Clip, label: str, end: float) -> list[Event]:
    if label in clip.untimed:
        return [Event(0, end, label)]
    return [event for event in clip.events if event.label == label]
