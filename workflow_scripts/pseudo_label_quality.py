"""Score each table of pseudo labels against the truth that training never saw."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from sedlib.data.corpus.findings import Findings
from sedlib.data.labels import read_labels
from sedlib.data.labels.repair import merge_events
from sedlib.data.records import Clip, Labels
from sedlib.data.stores import Store
from sedlib.decoding.quality import pseudo_label_quality
from sedlib.jobs.job import run
from sedlib.jobs.snapshot import planned_set
from sedlib.util.files import write_table
from sedlib.util.progress import say


@cache
def known_windows(name: str, store: Path) -> tuple[Labels, dict[str, float]]:
    """The truth and the duration of each window whose recording has a row in the truth."""
    dataset, index = planned_set(name), Store(store).index
    Findings(list(dataset.withheld_faults)).raise_errors()
    known = {file: replace(clip, events=merge_events(clip.events)) for file, clip in dataset.withheld.items()}
    known = dataset.part_labels(known)
    say(f"{name}: scoring the {len(known):,} of {len(index.recordings):,} recordings that the truth names")
    truth = index.cut_labels(dict.fromkeys(index.recordings, Clip()) | known)
    windows = zip(index.names, index.recording, index.length / index.rate, strict=True)
    durations = {window: seconds for window, number, seconds in windows if index.recordings[number] in known}
    return {window: truth[window] for window in durations}, durations


def main(tables: list[Path], stores: list[Path], criteria: list[str], quality: Path) -> None:
    rows = []
    for table, store, criterion in zip(tables, stores, criteria, strict=True):
        truth, durations = known_windows(table.stem, store)
        pseudo = {window: clip for window, clip in read_labels(table).items() if window in truth}
        figures = pseudo_label_quality(pseudo, truth, durations, criterion)
        rows.append({"labels": table.parent.name, "set": table.stem, **figures})
    write_table(quality, list(rows[0]), (row.values() for row in rows))


run(main)
