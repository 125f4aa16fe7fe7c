"""Store a set's log-mel features."""

from pathlib import Path

from sedlib.config.audio import FeatureSettings
from sedlib.data.stores import Store, write_features
from sedlib.jobs.job import run
from sedlib.models.front_end import FrontEnd
from sedlib.util.progress import track


def main(audio: Path, settings: FeatureSettings, features: Path) -> None:
    store = Store(audio)
    front_end = FrontEnd(store.index.rate, settings)
    windows = track(range(len(store.index)), f"{features}: windows")
    write_features(
        features,
        (front_end.extract(store[window], store.index.peak[window]) for window in windows),
        store.index,
    )


run(main)
