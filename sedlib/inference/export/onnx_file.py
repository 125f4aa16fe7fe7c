"""The ONNX file: the graph, and in its metadata all that is needed to use it."""

import json
from pathlib import Path
from typing import Any

import onnx_ir as ir

from sedlib.data.windows import window_length
from sedlib.decoding.choices import DETECTION, Median, Tuning
from sedlib.decoding.filters import odd_frames
from sedlib.inference.detector import Detector
from sedlib.inference.export.graph import to_graph
from sedlib.util.files import atomic

FORMAT_VERSION = 1


def save_onnx(path: Path, detector: Detector) -> None:
    metadata = describe(detector)
    model = to_graph(detector.ensemble)
    model.metadata_props.update({key: json.dumps(value) for key, value in metadata.items()})
    with atomic(path) as partial:
        ir.save(model, partial)


def describe(detector: Detector) -> dict[str, Any]:
    tuning, medians = detector.tuning, detector.with_medians().tuning
    return {
        "format_version": FORMAT_VERSION,
        "classes": detector.classes,
        "sample_rate": detector.audio.sample_rate,
        "channel": detector.audio.channel,
        "window_samples": window_length(detector.audio),
        "frame_samples": detector.ensemble.frame,
        "frame_seconds": detector.ensemble.frame_seconds,
        "median_decoding": {label: median_decoding(medians, label) for label in detector.classes},
        "tuned_decoding": {
            label: choice.model_dump(include={"filter", "mask", "threshold"})
            | {"tag_threshold": tuning.tag_thresholds[label], "validation_f1": choice.value}
            for label, choice in tuning.of(DETECTION).items()
        },
    }


def median_decoding(tuning: Tuning, label: str) -> dict[str, float | None]:
    """For those who decode without sedlib."""
    choice = tuning.of(DETECTION)[label]
    assert isinstance(choice.filter, Median) and choice.mask != "soft"
    return {
        "median_frames": odd_frames(choice.filter.seconds, tuning.hop_seconds),
        "shortest_frames": odd_frames(choice.filter.shortest_seconds, tuning.hop_seconds),
        "threshold": choice.threshold,
        "tag_threshold": tuning.tag_thresholds[label] if choice.mask == "hard" else 0,
        "validation_f1": choice.value,
    }
