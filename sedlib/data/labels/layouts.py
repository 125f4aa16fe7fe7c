"""Tells the tables of some programs by their columns' keys."""

from collections.abc import Sequence

from sedlib.data.labels import titles


def is_raven(keys: Sequence[str]) -> bool:
    return "begintime" in keys and ("endtime" in keys or "selection" in keys)


def is_name_list(keys: Sequence[str]) -> bool:
    return set(keys) - {"", "index"} == {"filename"}


def is_audioset(keys: Sequence[str]) -> bool:
    return {"segmentid", "starttime", "endtime", "label"}.issubset(keys)


def is_sonic_visualiser(keys: Sequence[str]) -> bool:
    pairs = ("time", "duration"), ("frame", "duration"), ("startframe", "endframe")
    return (
        "label" in keys and set(keys).isdisjoint(titles.RECORDING) and any(map(set(keys).issuperset, pairs))
    )
