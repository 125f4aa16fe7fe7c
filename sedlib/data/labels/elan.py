"""ELAN's annotation files (.eaf)."""

from dataclasses import dataclass
from urllib.parse import unquote

from sedlib.data.labels.collector import Collector, Unreadable
from sedlib.data.labels.markup import Element, elements
from sedlib.data.labels.names import path_parts
from sedlib.data.labels.numbers import to_seconds
from sedlib.util.folders import is_audio_name

Attributes = dict[str, str]
MAX_DEPTH = 20


@dataclass
class Annotation:
    tier: Attributes
    attributes: Attributes
    line: int
    label: str = ""

    @property
    def parent(self) -> str | None:
        """The annotation whose times it shares, if it has none of its own."""
        return self.attributes.get("ANNOTATION_REF")


def read(collector: Collector) -> None:
    collector.as_played = True
    parts = elements(collector.read_text())
    name, origin = _recording(
        collector, [part.attributes for part in parts if part.tag == "MEDIA_DESCRIPTOR"]
    )
    slots = {
        part.attributes.get("TIME_SLOT_ID"): to_seconds(part.attributes.get("TIME_VALUE", ""))
        for part in parts
        if part.tag == "TIME_SLOT"
    }
    annotations = _annotations(parts)
    by_id = {one.attributes.get("ANNOTATION_ID"): one for one in annotations}
    collector.add_clip(name)
    chosen = _chosen(annotations, parts, collector.option("tier"))
    if not collector.option("tier"):
        chosen = _without_loose_subdivisions(chosen, slots, collector)
    for annotation in chosen:
        timed = _timed(annotation, by_id)
        start, end = (slots.get(timed.attributes.get(f"TIME_SLOT_REF{side}")) for side in (1, 2))
        if start is None or end is None:
            collector.fault(
                "the annotation is not aligned in time; set tier to read another", annotation.line
            )
        else:
            span = (start + origin) / 1000, (end + origin) / 1000
            collector.add(name, *span, annotation.label, line=annotation.line)


def _recording(collector: Collector, media: list[Attributes]) -> tuple[str, float]:
    """Its name, and its milliseconds before ELAN's zero. A namesake beside the file comes first."""
    urls = ((one.get("RELATIVE_MEDIA_URL") or one.get("MEDIA_URL", ""), one) for one in media)
    sounds = {path_parts(unquote(url))[-1]: one for url, one in urls if is_audio_name(url)}
    name = collector.namesake
    if sounds and name not in sounds and not collector.path.with_name(path_parts(name)[-1]).exists():
        name = min(sounds, key=lambda sound: not sounds[sound].get("MIME_TYPE", "audio").startswith("audio"))
    origin = sounds.get(name, next(iter(sounds.values()), {})).get("TIME_ORIGIN", "")
    return name, to_seconds(origin) or 0


def _annotations(parts: list[Element]) -> list[Annotation]:
    annotations, tier = list[Annotation](), Attributes()
    for tag, attributes, line, text in parts:
        if tag == "TIER":
            tier = attributes
        elif tag in ("ALIGNABLE_ANNOTATION", "REF_ANNOTATION"):
            annotations.append(Annotation(tier, attributes, line))
        elif tag == "ANNOTATION_VALUE" and annotations:
            annotations[-1].label = "".join(text).strip()
    return annotations


def _chosen(annotations: list[Annotation], parts: list[Element], tier: str | None) -> list[Annotation]:
    """By default those with times of their own. One without text gives way to those that refer to it."""
    if tier:
        tiers = [part.attributes.get("TIER_ID", "") for part in parts if part.tag == "TIER"]
        if tier not in tiers:
            raise Unreadable(f"no tier {tier!r}; the tiers are {', '.join(tiers)}")
        return [one for one in annotations if one.tier.get("TIER_ID") == tier]
    blank = {one.attributes.get("ANNOTATION_ID") for one in annotations if not (one.label or one.parent)}
    stand_ins = [one for one in annotations if one.label and one.parent and one.parent in blank]
    children = {(one.tier.get("PARENT_REF"), one.tier.get("TIER_ID", "")) for one in stand_ins}
    if len(children) > len({parent for parent, _ in children}):
        doubt = " or ".join(sorted(child for _, child in children))
        raise Unreadable(f"the tier {doubt} may hold the classes; set tier")
    replaced = {one.parent for one in stand_ins}
    own = (
        one for one in annotations if not one.parent and one.attributes.get("ANNOTATION_ID") not in replaced
    )
    return [*own, *stand_ins]


def _without_loose_subdivisions(
    annotations: list[Annotation], slots: dict[str | None, float | None], collector: Collector
) -> list[Annotation]:
    """A tier that divides another's annotations may give only the order of the parts, and not their times."""
    loose = {
        one.tier.get("TIER_ID", "")
        for one in annotations
        if "PARENT_REF" in one.tier
        and not one.parent
        and slots.get(one.attributes.get("TIME_SLOT_REF2")) is None
    }
    for tier in sorted(loose):
        collector.warn(f"the tier {tier} is not read, since not all of it is aligned in time")
    return [one for one in annotations if one.tier.get("TIER_ID") not in loose]


def _timed(annotation: Annotation, by_id: dict[str | None, Annotation]) -> Annotation:
    for _ in range(MAX_DEPTH):
        if not annotation.parent or annotation.parent not in by_id:
            break
        annotation = by_id[annotation.parent]
    return annotation
