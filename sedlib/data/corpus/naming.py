"""The setting `classes`: which labels are kept, and under which name."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from sedlib.config.classes import Classes
from sedlib.data.corpus.coverage import absent_during
from sedlib.data.labels.names import composed
from sedlib.data.records import ANY, Clip, Event

AS_LIST = "put several classes in brackets, as in [owl, wren]"


class Naming:
    def __init__(self, classes: Classes | None) -> None:
        self.classes = classes or {}
        self._owners = {
            composed(name): label for label, others in self.classes.items() for name in (label, *others)
        }

    def class_of(self, label: str) -> str | None:
        """None for another sound."""
        return self._owners.get(composed(label)) if self.classes and label != ANY else label

    def apply(self, clip: Clip) -> Clip:
        """During an event of another sound, the classes are known to be absent unless they are marked."""
        if not self.classes:
            return clip
        others = [event for event in clip.events if not self.class_of(event.label)]
        named = clip.changed(self._renamed)
        return replace(
            named,
            untimed=frozenset(filter(None, map(self.class_of, clip.untimed))),
            absent=named.absent + absent_during(others, ANY, named.unknown),
            reviewed=clip.reviewed,
        )

    def _renamed(self, events: Iterable[Event]) -> Iterator[Event]:
        return (replace(one, label=label) for one in events if (label := self.class_of(one.label)))

    def faults(self, labels: Collection[str]) -> list[str]:
        """The classes that none of the `labels` stands for."""
        found = set(map(self.class_of, labels))
        return [
            f"classes: no label is {' or '.join(map(repr, dict.fromkeys((label, *others))))}; "
            + (AS_LIST if "," in label else suggestion((label, *others), labels))
            for label, others in self.classes.items()
            if label not in found
        ]

    def near_misses(self, labels: Collection[str]) -> list[str]:
        """Labels that are left out, but spelt almost like a name that is unused, or only in another case."""
        unused = self._owners.keys() - set(map(composed, labels))
        folded = {name.casefold(): name for name in self._owners}
        messages = []
        for label in sorted(label for label in labels if not self.class_of(label)):
            if name := folded.get(composed(label).casefold()) or nearest([label], unused, cutoff=0.8):
                messages.append(
                    f"classes: {label!r} counts as another sound, but looks like {name!r}; "
                    f"if they are the same, list it under {self._owners[name]!r}"
                )
        return messages or self._reversed_renamings(unused)

    def _reversed_renamings(self, unused: Collection[str]) -> list[str]:
        return [
            f"classes: no label is {others[0]!r}; to rename {label!r}, "
            f"put the new name first, as in {others[0]}: [{label}]"
            for label, others in self.classes.items()
            if len(others) == 1 and composed(others[0]) in unused and composed(label) not in unused
        ]


def nearest(names: Iterable[str], known: Collection[str], cutoff: float = 0.5) -> str | None:
    folded = {name.casefold(): name for name in sorted(known)}
    matches = (difflib.get_close_matches(name.casefold(), folded, 1, cutoff) for name in names)
    return next((folded[match[0]] for match in matches if match), None)


def suggestion(names: Iterable[str], known: Collection[str]) -> str:
    if match := nearest(names, known):
        return f"did you mean {match!r}?"
    return f"there are {', '.join(map(repr, sorted(known)[:20])) or 'none'}" + " and more" * (len(known) > 20)
