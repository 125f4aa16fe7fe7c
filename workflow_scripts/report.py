"""Write a system's report."""

import json
from pathlib import Path

from sedlib.config.audio import AudioSettings, FeatureSettings
from sedlib.decoding.choices import Tuning
from sedlib.jobs.job import run
from sedlib.recipes.sets import SetInfo
from sedlib.report.page import Report, as_published
from sedlib.report.sets import ScoredSet, UsedSet
from sedlib.report.training import Round, discarded_trainings, read_stages
from sedlib.util.files import write_text


def main(
    system: str,
    preset: str,
    seed: int,
    notes: list[str],
    audio_settings: AudioSettings,
    feature_settings: FeatureSettings,
    networks: int,
    taggers: int,
    tunes_on: str,
    sets: list[SetInfo],
    rounds: list[Round],
    metrics: Path,
    tuning: Path,
    published: list[Path],
    round_tunings: list[Path],
    members: list[Path],
    clips: list[Path],
    findings: list[Path],
    used_labels: list[Path],
    labels: list[Path],
    events: list[Path],
    scores: list[Path],
    audio: list[Path],
    report: Path,
    first_model: list[Path],
) -> None:
    entries = json.loads(metrics.read_bytes())
    tuned = Tuning.load(tuning)
    used = [
        UsedSet.read(one.name, one.role, one.kind, list(tuned.tag_thresholds), *paths)
        for one, *paths in zip(sets, clips, findings, used_labels, strict=True)
    ]
    scored = [
        ScoredSet(name, entries[name], *paths)
        for name, *paths in zip(entries, labels, events, scores, audio, strict=True)
    ]
    page = Report(
        system=system,
        preset=preset,
        seed=seed,
        notes=[
            *notes,
            *(note for path in first_model for note in json.loads(path.read_bytes())["notes"]),
            *discarded_trainings(members),
            *(as_published(json.loads(path.read_bytes())) for path in published),
        ],
        audio=audio_settings,
        features=feature_settings,
        networks=networks,
        taggers=taggers,
        tuning=tuned,
        tunes_on=tunes_on,
        used=used,
        scored=scored,
        rounds=list(zip(rounds, map(Tuning.load, round_tunings), strict=True)),
        stages=read_stages(members),
    )
    write_text(report, page.html())


run(main)
