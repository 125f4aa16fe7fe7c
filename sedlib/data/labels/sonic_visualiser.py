"""Sonic Visualiser's region and box layers as SVL. As CSV they are tables like any other."""

from sedlib.data.labels.collector import Collector, band_between
from sedlib.data.labels.markup import elements


def read_svl(collector: Collector) -> None:
    collector.as_played = True
    name, rate, has_boxes = collector.audio_name, 0.0, False
    for tag, attributes, line, _ in elements(collector.read_text()):
        try:
            if tag == "model":
                rate, has_boxes = float(attributes["sampleRate"]), attributes.get("subtype") == "box"
            elif tag == "point":
                start, length = float(attributes["frame"]), float(attributes.get("duration", 0))
                band = None
                if has_boxes:
                    low = float(attributes.get("value", 0))
                    band = band_between(low, low + float(attributes.get("extent", 0)))
                label = attributes.get("label", "").strip()
                collector.add(name, start / rate, (start + length) / rate, label, line=line, band=band)
        except (KeyError, ValueError, ZeroDivisionError):
            collector.fault("a model needs a sampleRate, and a point a frame and duration, as numbers", line)
