"""A saved system: load it, call it."""

from pathlib import Path

from sedlib.config.section import Section
from sedlib.decoding.choices import Tuning
from sedlib.ensemble import Ensemble, EnsembleCard
from sedlib.weights import load_weights, save_weights


class DetectorCard(Section):
    ensemble: EnsembleCard
    tuning: Tuning


class Detector:
    def __init__(self, ensemble: Ensemble, tuning: Tuning) -> None:
        self.ensemble, self.tuning = ensemble, tuning

    @classmethod
    def load(cls, path: str | Path) -> "Detector":
        card, weights = load_weights(Path(path), "detector", DetectorCard)
        return cls(Ensemble(card.ensemble, weights), card.tuning)

    def save(self, path: Path) -> None:
        card = DetectorCard(ensemble=self.ensemble.card, tuning=self.tuning)
        save_weights(path, "detector", card, self.ensemble.networks.state_dict())
