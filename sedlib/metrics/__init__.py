"""PSDS and F-scores, at every threshold at once."""
