"""The metrics that summaries show, and their titles."""

HEADLINES = {"psds1": "PSDS1", "psds2": "PSDS2", "collar_f1": "collar F1", "tag_f1": "tag F1"}
