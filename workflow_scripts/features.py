"""Store a set's log-mel features."""

from pathlib import Path

from sedlib.config.audio import FeatureSettings
from sedlib.data.stores import Store
from sedlib.jobs.job import run
from sedlib.models.feature_store import store_features


def main(audio: Path, settings: FeatureSettings, features: Path) -> None:
    store_features(Store(audio), settings, features)


run(main)
