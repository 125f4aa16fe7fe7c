"""What label files leave open: under `labelled: some`, under `covers`, and in a set of tags."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from sedlib.data.labels import merge_clips
from sedlib.data.records import ANY, Clip, Event
from sedlib.data.stretches import not_known, times, without


class Statement(NamedTuple):
    """What one label file, or a folder's name, says of a recording."""

    clip: Clip
    covers: Collection[str] | None = None
    """The classes that it speaks of, if not all."""
    marks_all: bool = True
    """Whether every call of those is marked. In `reviewed` stretches it always is."""

    @property
    def complete(self) -> tuple[Event, ...]:
        """Where its classes are absent unless they are marked."""
        return self.clip.reviewed or (Event.throughout(),) * self.marks_all


def combined(statements: Sequence[Statement]) -> Clip:
    """All that is known of a recording. A class is known wherever one of the statements is complete."""
    general = [one for one in statements if one.covers is None and one.complete]
    special = [one for one in statements if one.covers is not None or not one.complete]
    clips = [one.clip for one in general] + [replace(one.clip, reviewed=()) for one in special]
    clip = reduce(merge_clips, clips)
    if not special or (general and not clip.reviewed):
        return clip
    absent = tuple(
        stretch
        for one in special
        for label in sorted(set(one.covers or ()) - clip.untimed)
        for stretch in absent_during(
            one.complete, label, [u for u in clip.unknown if u.label in (label, ANY)]
        )
    )
    unknown = () if general else (Event.throughout(),)
    return replace(clip, absent=clip.absent + absent, unknown=clip.unknown + unknown)


def absent_during(stretches: Sequence[Event], label: str, uncertain: Sequence[Event]) -> tuple[Event, ...]:
    """The stretches as absences of `label`. These outrank uncertain stretches, so they leave them out."""
    as_played = any(one.as_played for one in (*stretches, *uncertain))
    left = without(times(stretches), times(uncertain))
    return tuple(Event(start, end, label, as_played=as_played) for start, end in left)


def as_tags(clip: Clip) -> Clip:
    """Without times. A class that has no tag and is not known somewhere may be in the recording, or not."""
    tags = clip.tags
    if clip.is_complete:
        return Clip(untimed=tags)
    labels = sorted({one.label for one in clip.unknown + clip.absent} - tags - {ANY})
    open_labels = [label for label in labels if not_known(clip, label)]
    if not not_known(clip, ANY):
        return Clip(untimed=tags, unknown=tuple(map(Event.throughout, open_labels)))
    absent = tuple(Event.throughout(label) for label in labels if label not in open_labels)
    return Clip(untimed=tags, absent=absent, unknown=(Event.throughout(),))
