"""What the titles of columns say, as `column_key` spells them. Earlier words in a list are preferred."""

import re
from functools import lru_cache
from typing import NamedTuple

RECORDING_FILE = (
    *("filename", "file", "filepath", "path", "fname", "audiofile", "audiofilename", "audio", "audiopath"),
    *("infile", "notatedpath", "soundfile", "soundfiles", "slicefilename", "beginpath", "beginfile"),
)
RECORDING = (
    *RECORDING_FILE,
    *("audioid", "recording", "recordingid", "clip", "clipid", "segmentid", "itemid", "ytid"),
    *("datei", "dateiname", "aufnahme", "fichier", "archivo", "arquivo", "bestand"),
)
LIKE_RECORDING = re.compile(r"(?<!pro)(file|path|recording|audio|video|wav)(name|id|no|nr|number)?$")
SOURCE = ("fsid", "freesoundid", "srcfile", "sourcefile", "sourceid", "originalfile")
"""The longer recording from which a clip was cut."""

CLASS = (
    *("eventlabel", "eventlabels", "label", "labels", "class", "event", "tags", "species", "annotation"),
    *("primarylabel", "commonname", "manualid"),
)
OTHER_CLASS = (
    *("classname", "classes", "category", "tag", "labelname", "eventclass", "eventtype", "soundevent"),
    *("speciesname", "comname", "englishname", "scientificname", "sciname", "speciescode", "ebirdcode"),
    *("speciesebirdcode", "speciesid", "autoid", "top1match", "calltype", "soundtype", "syllable", "taxon"),
    *("bird", "birds", "animal", "sound", "call", "scenelabel", "positivelabels", "classid", "target"),
    *("species1", "behavior", "behaviour"),
    *("art", "klasse", "espèce", "espece", "classe", "especie", "espécie", "clase", "specie", "soort"),
)
CLASS_OF_TIMED_ROWS = ("name", "type", "text", "value")
CLASS_LISTS = ("labels", "eventlabels", "tags", "primarylabel", "manualid")
"""Their cells may hold several classes, even in a row with times."""
FURTHER_SPECIES = tuple(f"species{number}" for number in range(2, 10))
BIRDNET_CLASS = ("commonname", "scientificname", "speciescode", "birds")

SCORE = ("score", "confidence", "conf", "probability", "prob", "matchratio")
CHANNEL = ("channel", "chan")
LOW = re.compile(
    r"(low(er|est)?|min(imum)?|bottom)(f|freq|frequency)?(k?hz)?|(f|freq|frequency)(min|low)(k?hz)?"
)
HIGH = re.compile(
    r"(high(er|est)?|max(imum)?|top)(f|freq|frequency)?(k?hz)?|(f|freq|frequency)(max|high)(k?hz)?"
)

VERDICT = ("verdict", "correct", "iscorrect", "valid", "isvalid", "accepted", "accept", "present", "presence")
REJECTED = ("rejected", "reject", "wrong", "incorrect", "falsepositive", "fp")
MAYBE_VERDICT = (
    *("validation", "verification", "review", "evaluation", "eval", "decision", "outcome", "status"),
    *("tp", "truepositive", "keep", "ok", "detected", "heard", "ispresent", "truefalse", "tf", "tpfp"),
)
COUNT = ("count", "abundance", "calls", "ncalls", "numberofcalls", "individuals")
"""Beside a class, 0 says that it is absent."""
CHECKED = ("verified", "validated", "confirmed")
"""Under these, "no" may mean wrong, or not yet looked at."""

PLACE = re.compile(r"(site|location|station|recorder|deployment|plot|device|sensor|habitat).*")
NOT_CLASS = re.compile(
    rf"{PLACE.pattern}|(view|begin|end|date|time|annotator|observer|recordist|licen[cs]e).*"
    r"|(note|comment|remark).*|.*(notes|comments?|remarks?|verified|checked|reviewed|path)|(source)?url"
    r"|id|index|unnamed\d*|selec(tion)?|sequence|fold|split|set|subset|take"
    r"|lat(itude)?|lon(g|gitude)?|altitude|elevation|country|year|month|week|day|hour|minute"
    r"|salience|quality|rating|sex|tier|esc10|dataset|folder|indir|author|user|by|duration|length|overlap"
    r"|sensitivity|(sample|sampling)rate|channels|count|weather|temp(erature)?[cf]?|gain|clipp(ed|ing)|fps"
    r"|(dataset|user|source|observation|annotation|(audio)?event)id"
    r"|(n|num|numberof)species|species(number|count|richness)|total"
)
"""What tables say about a recording or a row, besides its class."""

_TIME = re.compile(
    r"(?P<whose>event|call|annotation|label|selection|detection|sound|segment|seg|clip|window|time|t|rel|relative)?"
    r"(?:(?P<start>onset|start|begin|from|beginn|anfang|von|début|debut|inicio|início|inizio)"
    r"|(?P<end>offset|end|stop|to|finish|ende|bis|fin|fim|fine|einde|eind|slut)"
    r"|(?P<length>duration|length|dur|deltatime|dauer|durée|duree|duración|duracion|duração|durata|duur))"
    r"(?:time|timestamp|datetime|position|pos|of(?:call|song|event))?(?:in)?"
    r"(?:(?P<seconds>s|secs?|seconds|ssmsec|(?P<clock>(?:hh?)?mmss(?:ms|ss?s?)?|hms|mss|minsec))"
    r"|(?P<milliseconds>ms|msecs?|millis|milliseconds)"
    r"|(?P<samples>samples?|samp|frames?|ind)|(?P<minutes>mins?|minutes))?"
)
_SHORT_TIMES = {
    **dict.fromkeys(("t0", "tmin", "xmin", "timemin", "mintime", "mint"), "start"),
    **dict.fromkeys(("tmax", "xmax", "timemax", "maxtime", "maxt"), "end"),
}
UNITS = ("seconds", "milliseconds", "minutes", "samples")


class TimeTitle(NamedTuple):
    role: str
    unit: str | None
    is_plain: bool
    """Unlike `clip_start`, whose times may be those of something else than the event."""
    is_clock: bool = False


@lru_cache(maxsize=4096)
def time_title(key: str) -> TimeTitle | None:
    if role := _SHORT_TIMES.get(key):
        return TimeTitle(role, None, True)
    if not (match := _TIME.fullmatch(key)):
        return None
    role = next(role for role in ("start", "end", "length") if match[role])
    unit = next((unit for unit in UNITS if match[unit]), None)
    return TimeTitle(
        role, unit, match["whose"] not in ("segment", "seg", "clip", "window"), bool(match["clock"])
    )


@lru_cache(maxsize=4096)
def unit_in(title: str) -> str | None:
    """The unit that any title ends in, as in `Anfang (ms)`."""
    match = _TIME.fullmatch("start" + re.split(r"[\W_]+", title.casefold().strip(" )]"))[-1])
    return next((unit for unit in UNITS if match and match[unit]), None)
