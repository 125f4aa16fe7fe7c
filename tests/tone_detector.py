"""A real detector whose weights are set, not trained: it finds the tones of `stand_ins.render`."""

import numpy as np
import torch
from stand_ins import DATA_SPEC, HERTZ

from sedlib.decoding.choices import Choice, Median, OperatingPoint, Tuning
from sedlib.inference.detector import Detector
from sedlib.inference.ensemble import Ensemble, EnsembleMetadata
from sedlib.models.network import NetworkSpec

SIZES = {"conv2d": [1], "pool": [1], "conv1d": [1], "gru": 2, "gru_layers": 1, "classifier": 2}
POINTS = (
    OperatingPoint(threshold=1.0, false_alarms_per_hour=0, recall=0),
    OperatingPoint(threshold=0.5, false_alarms_per_hour=2, recall=1),
)


def tone_detector(steepness=6.0, **audio):
    """`audio` overrides the stand-in's audio settings."""
    data_spec = DATA_SPEC.model_copy(update={"audio": DATA_SPEC.audio.model_copy(update=audio)})
    shared = {"sizes": SIZES, "bands": 16, "classes": 2, "hop_seconds": 0.02}
    metadata = EnsembleMetadata(
        data_spec=data_spec,
        members=(NetworkSpec(architecture="tag_conditioned", variant="cnn", **shared),),
        taggers=(NetworkSpec(architecture="fbcrnn", **shared),),
        tag_thresholds=dict.fromkeys(HERTZ, 0.25),  # a tagger of zeros says 0.5
    )
    networks = torch.nn.ModuleList(one.build() for one in metadata.members + metadata.taggers).requires_grad_(
        False
    )
    for name, parameter in networks.named_parameters():
        parameter.fill_(name.startswith("0.") and "norm" in name and name.endswith("weight"))

    # Pass the features through, and let each class read the band of its tone.
    networks[0].cnn2d.convs[0].weight[0, 0, 1, 1] = 1
    classifier, rate = networks[0].parts[-1], data_spec.audio.sample_rate
    for label, name in enumerate(data_spec.classes):
        tone = 32767 * np.sin(2 * np.pi * HERTZ[name] * np.arange(rate) / rate)
        levels = data_spec.front_end().extract(tone.astype(np.int16))[10].astype(float)
        classifier.hidden.weight[label, levels.argmax()] = 1
        classifier.output.weight[label, label] = steepness
        classifier.output.bias[label] = -steepness * (levels.max() - 2 + 5) / 4

    choice = Choice(score_type="frames", filter=Median(seconds=0.22), mask="hard", operating_points=POINTS)
    tuning = Tuning(
        hop_seconds=0.02,
        tag_thresholds=metadata.tag_thresholds,
        tag_f1=dict.fromkeys(HERTZ),
        choices={"collar_f1": dict.fromkeys(HERTZ, choice)},
    )
    return Detector(Ensemble(metadata, networks.state_dict()), tuning)
