"""The labels that training and tuning use: the user's, and what the first model adds to them."""

from collections.abc import Mapping
from dataclasses import replace

from sedlib.config.data import Kind
from sedlib.data.records import ANY, Event, Labels
from sedlib.data.stores import Store
from sedlib.data.stretches import joined, times, total
from sedlib.inference.first_model.going_on import unlabelled_stretches
from sedlib.inference.first_model.moments import Recording
from sedlib.inference.first_model.tag_times import tagged_moments

NAMED_RECORDINGS = 10
ADVICE = (
    "So these stretches count neither as present nor as absent. If every call is marked after all, "
    "set `labelled: all` under data."
)


def completed(
    kinds: Mapping[str, Kind], features: Mapping[str, Store], labels: Mapping[str, Labels]
) -> tuple[dict[str, Labels], list[str]]:
    """The labels of the sets whose `kinds` are given, and sentences that tell the user what was added."""
    strong, weak = (
        {name: (features[name], labels[name]) for name in kinds if kinds[name] == kind}
        for kind in ("strong", "weak")
    )
    result = {name: dict(labels[name]) for name in kinds}
    doubted = unlabelled_stretches(strong)
    for (name, file), stretches in doubted.items():
        result[name][file] = replace(result[name][file], unknown=(*result[name][file].unknown, *stretches))
    located = tagged_moments(weak) if weak else {}
    for (name, file), moments in located.items():
        result[name][file] = replace(result[name][file], events=tuple(moments))
    notes = about_pauses(doubted) if doubted else []
    if located:
        notes.append(
            f"{len(located):,} tagged recordings are longer than a window. Their tags hold for the windows "
            "in which a first model hears the class best, and are not known for the others."
        )
    return result, notes


def about_pauses(doubted: dict[Recording, list[Event]]) -> list[str]:
    seconds = sum(total(joined(times(stretches))) for stretches in doubted.values())
    places = [f"{file} ({name}): {described(own)}" for (name, file), own in doubted.items()]
    more = [f"{len(places) - NAMED_RECORDINGS:,} more recordings"] * (len(places) > NAMED_RECORDINGS)
    return [
        f"The labels stop where a first model hears the same sounds going on, for {seconds / 60:.1f} minutes "
        f"in all. {ADVICE}",
        *(f"Not known: {place}" for place in places[:NAMED_RECORDINGS] + more),
    ]


def described(stretches: list[Event], most: int = 5) -> str:
    parts = [
        f"{'all classes' if one.label == ANY else one.label} from {one.onset:.1f} to {one.offset:.1f} s"
        for one in stretches
    ]
    return "; ".join(parts[:most] + [f"{len(parts) - most} more"] * (len(parts) > most))
