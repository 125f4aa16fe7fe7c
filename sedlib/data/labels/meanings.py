"""The labels that name no class, and the words that accept or reject a row."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from sedlib.data.labels.names import composed
from sedlib.data.labels.numbers import to_number
from sedlib.data.records import ANY, Clip, Event

Kind = Literal["events", "absent", "unknown", "reviewed", "annotation_start", "annotation_end"]
"""A field of `Clip`, or one of DAS's marks around a reviewed stretch."""

UNCERTAIN = ("", "unknown", "unk")
REVIEWED = "reviewed"
NEGATION = "not "
ABSENT = "absent"
"""The verdict that sedlib writes, beside a label such as `not owl`, which no program takes for an owl."""

_DOUBT_MARKS = re.compile(r"^\?[? ]*|(?<![? ])[? ]*(\?|\(\?\))$")
"""As in `owl?`, `?owl` and `owl (?)`."""
_YES = "y yes 1 t true tp correct right accept accepted ok confirmed valid verified pos positive present"
_NO = "n no 0 f false fp incorrect wrong reject rejected invalid neg negative absent notpresent"
_DOUBT = "? u unk unknown unsure uncertain maybe skip skipped"
VERDICTS: dict[str, Kind] = {
    **dict.fromkeys([*_YES.split(), "truepositive"], "events"),
    **dict.fromkeys([*_NO.split(), "falsepositive"], "absent"),
    **dict.fromkeys(_DOUBT.split(), "unknown"),
}
_PLAIN_VERDICTS = {"accepted", "rejected", "correct", "incorrect", "wrong", "false positive", "true positive"}
_FLAGS: dict[str, Kind] = {
    **dict.fromkeys(("1", "pos", "true", "yes", "y", "x", "present"), "events"),
    **dict.fromkeys(("0", "neg", "false", "no", "n", "absent"), "absent"),
    **dict.fromkeys(("unk", "unknown", "?", "-1", "na", "nan"), "unknown"),
}


@lru_cache(maxsize=4096)
def meaning(label: str) -> tuple[Kind, str]:
    """What a label marks, and for which class. Labels that look the same are the same."""
    label = composed(label).replace("\xa0", " ")
    name = _DOUBT_MARKS.sub("", label) if "?" in label else label
    word = name.casefold()
    if word in UNCERTAIN:
        return "unknown", ANY
    if name != label:
        return "unknown", name
    if word == REVIEWED:
        return "reviewed", ANY
    if word == "annotation_start":
        return "annotation_start", ANY
    if word == "annotation_end":
        return "annotation_end", ANY
    return "events", label


@lru_cache(maxsize=256)
def verdict_of(cell: str) -> Kind | None:
    """What a verdict makes of a row. None for any other text."""
    if (number := to_number(cell)) is not None:
        return VERDICTS.get(f"{number:g}")
    return VERDICTS.get(cell.casefold().replace(" ", "").replace("_", "").replace("-", ""))


def is_plain_verdict(cell: str) -> bool:
    """Whether the word is a verdict under any title, as `yes` is not."""
    return cell.casefold() in _PLAIN_VERDICTS


@lru_cache(maxsize=256)
def flag_of(cell: str, counts: bool = False) -> Kind | None:
    """What a cell says in a column for one class. None for other text, and without `counts` for 2 or more."""
    if (number := to_number(cell)) is None:
        return _FLAGS.get(cell.casefold())
    return "events" if counts and number > 1 and number.is_integer() else _FLAGS.get(f"{number:g}")


def spelled_out(clip: Clip) -> list[tuple[Event, str]]:
    """The events and stretches with the labels and verdicts that they get in a file."""
    return [
        *((event, "") for event in clip.events),
        *((replace(one, label=one.label.removesuffix(ANY) + ANY), "") for one in clip.unknown),
        *((replace(one, label=REVIEWED), "") for one in clip.reviewed),
        *((replace(one, label=NEGATION + one.label), ABSENT) for one in clip.absent),
    ]
