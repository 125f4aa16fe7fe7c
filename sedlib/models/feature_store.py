"""From a store of audio to a store of features."""

from pathlib import Path

from sedlib.config.audio import FeatureSettings
from sedlib.data.stores import Store, write_features
from sedlib.models.front_end import FrontEnd
from sedlib.util.progress import track


def store_features(audio: Store, settings: FeatureSettings, path: Path) -> None:
    front_end, index = FrontEnd(audio.index.rate, settings), audio.index
    windows = track(range(len(index)), f"{path}: windows")
    write_features(path, (front_end.extract(audio[window], index.peak[window]) for window in windows), index)
