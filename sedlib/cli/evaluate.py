"""`sedlib evaluate`: PSDS and F-scores of any system's output."""

import json
import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from sedlib.util.errors import InputError

if TYPE_CHECKING:
    from sedlib.data.records import Labels
    from sedlib.metrics.evaluation import SystemOutput
    from sedlib.metrics.psds import Scenario


def _option(panel: str, help: str, *names: str, **more: Any) -> Any:
    return Option(*names, help=help, rich_help_panel=panel, **more)


SYSTEM, F1, PSDS = (
    "The system's output (one of these)",
    "F-scores",
    "A further PSDS (defaults: those of PSDS1)",
)


def evaluate(
    truth: Annotated[Path, Option(help="The true labels, in any format: a file or a folder.")],
    durations: Annotated[
        Path | None, Option(help="A table of filename and duration, or the audio. Default: the scores'.")
    ] = None,
    labelled: Annotated[
        Literal["all", "some"],
        Option(help="Whether the truth marks every call. With some, the rest is not known."),
    ] = "all",
    covers: Annotated[
        list[str] | None, Option(metavar="CLASS", help="The truth speaks only of this class. Repeatable.")
    ] = None,
    scores: Annotated[Path | None, _option(SYSTEM, "A folder of score tables, or a scores.h5.")] = None,
    events: Annotated[Path | None, _option(SYSTEM, "Detections in any label format.")] = None,
    operating_points: Annotated[
        Path | None, _option(SYSTEM, "A folder with a table for each threshold.")
    ] = None,
    against: Annotated[
        Path | None, Option(help="A baseline's output of the same kind, to compare with.")
    ] = None,
    intervals: Annotated[bool, Option("--intervals", help="Add 95 % confidence intervals.")] = False,
    resamples: Annotated[
        int, Option(min=20, max=1_000_000, help="Bootstrap draws, for intervals and comparisons.")
    ] = 1000,
    only_scored: Annotated[
        bool, Option("--only-scored", help="Leave out clips that have no scores.")
    ] = False,
    classes: Annotated[list[str] | None, Option("--class", help="Score only this class. Repeatable.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print every figure, as in metrics.json.")] = False,
    threshold: Annotated[
        float | None, _option(F1, "For scores. Default: a system's tuned ones, else 0.5.")
    ] = None,
    collar: Annotated[float, _option(F1, "Seconds that an onset or offset may be off.")] = 0.2,
    collar_share: Annotated[
        float, _option(F1, "Share of an event's length that its offset may be off.")
    ] = 0.2,
    rounding: Annotated[bool, _option(F1, "Apply collars to whole microseconds; sed_eval does not.")] = True,
    overlap: Annotated[float, _option(F1, "DTC and GTC of the intersection F1.")] = 0.5,
    segment: Annotated[float, _option(F1, "Seconds in a segment.")] = 1.0,
    dtc: Annotated[float | None, _option(PSDS, "Share of a detection that must lie on true events.")] = None,
    gtc: Annotated[float | None, _option(PSDS, "Share of a true event that must be detected.")] = None,
    cttc: Annotated[float | None, _option(PSDS, "Share on another class that makes a cross-trigger.")] = None,
    alpha_ct: Annotated[float | None, _option(PSDS, "Weight of cross-triggers.")] = None,
    alpha_st: Annotated[float | None, _option(PSDS, "Weight of the spread between classes.")] = None,
    max_efpr: Annotated[float | None, _option(PSDS, "Highest rate of false positives per hour.")] = None,
) -> None:
    """Score a system's output against the truth."""
    from sedlib.data.labels.durations import durations_of
    from sedlib.data.labels.names import composed
    from sedlib.metrics import inputs
    from sedlib.metrics.collar import Collar
    from sedlib.metrics.evaluation import RULES, Evaluation
    from sedlib.metrics.intersection import Intersection
    from sedlib.metrics.segments import Segments
    from sedlib.metrics.text import format_entry
    from sedlib.metrics.timeline import class_names

    sources = [path for path in (scores, events, operating_points) if path]
    if len(sources) != 1:
        raise InputError("give one of --scores, --events and --operating-points")
    if threshold is not None and not (scores and math.isfinite(threshold)):
        raise InputError("--threshold takes a finite number, and applies to --scores only")
    if operating_points and not durations:
        raise InputError("--operating-points needs --durations")
    scenarios = _scenarios(
        {"dtc": dtc, "gtc": gtc, "cttc": cttc}, alpha_ct=alpha_ct, alpha_st=alpha_st, max_efpr=max_efpr
    )
    rules = {
        **RULES,
        "collar": Collar(collar, collar_share, rounding),
        "intersection": Intersection(overlap, overlap),
        "segment": Segments(segment),
    }

    classes, covers = (list(map(composed, names or ())) for names in (classes, covers))
    places = durations, truth, events, against  # where recordings may lie
    labels = _read_truth(truth, places, covers, marks_all=labelled == "all")
    if inputs.is_weak(labels):
        if operating_points:
            raise InputError(f"{truth}: has labels without times, which PSDS cannot use")
        print(f"warning: {truth} has labels without times, so only tags are scored", file=sys.stderr)
        scenarios, rules = {}, {"tag": RULES["tag"]}

    def read(path: Path) -> "SystemOutput":
        if scores:
            return _with_thresholds(inputs.read_scores(path, labels, scenarios), path, threshold)
        if events:
            return inputs.read_events(path, labels, *places)
        return inputs.read_operating_points(path, labels)

    outputs = {path: read(path) for path in [*sources, against] if path}
    output = outputs[sources[0]]
    for path, one in outputs.items():
        for name, true_name in inputs.misspelled(one.classes, class_names(labels)).items():
            print(f"warning: {path}: {name!a} is not scored as the truth's {true_name!a}", file=sys.stderr)
    scored = _scored_clips(labels, outputs, only_scored)
    known = class_names(scored, *(one.classes for one in outputs.values()))
    for option, names in ("--class", classes), ("--covers", covers):
        if odd := [name for name in names if name not in known]:
            raise InputError(f"{option} {odd[0]}: not among {', '.join(known)}")
    chosen = list(dict.fromkeys(classes or known))

    seconds = durations_of(scored, durations) if durations else output.durations
    evaluation = Evaluation(scored, seconds, chosen, scenarios, rules)
    if against:
        entry = evaluation.comparison(output, outputs[against], resamples)
    else:
        entry = evaluation.summary(output, resamples * intervals)
    left_out = {
        "without_scores": sorted(labels.keys() - scored.keys()),
        "without_truth": sorted(set().union(*(one.names for one in outputs.values())) - labels.keys()),
    }
    entry |= {
        **{f"clips_{why}": len(names) for why, names in left_out.items()},
        "left_out": left_out,
        "unknown_classes": sorted(set(chosen) - set(output.classes)),
    }
    text = json.dumps(entry, indent=2) if as_json else format_entry(entry)
    print(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))


def _read_truth(path: Path, places: tuple[Path | None, ...], covers: list[str], marks_all: bool) -> "Labels":
    from sedlib.data.corpus.coverage import Statement, combined
    from sedlib.data.corpus.summary import printable
    from sedlib.data.labels import read_labels
    from sedlib.data.labels.retiming import retimed

    warnings: list[str] = []
    labels = retimed(read_labels(path, as_truth=True, warnings=warnings), *places)
    for warning in warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    if not labels:
        raise InputError(f"{path}: lists no clips")
    return {name: combined([Statement(clip, covers or None, marks_all)]) for name, clip in labels.items()}


def _scenarios(shares: dict[str, Any], **weights: Any) -> "dict[str, Scenario]":
    """PSDS1 and PSDS2, and one more if any of its settings is given."""
    from sedlib.metrics.psds import PSDS1, SCENARIOS

    shares, weights = (
        {name: one for name, one in group.items() if one is not None} for group in (shares, weights)
    )
    if not shares and not weights:
        return SCENARIOS
    return SCENARIOS | {"psds": replace(PSDS1, rule=replace(PSDS1.rule, **shares), **weights)}


def _with_thresholds(output: "SystemOutput", path: Path, threshold: float | None) -> "SystemOutput":
    """A system's own store, <system>/<set>/scores.h5, has its thresholds in <system>/tuning.json."""
    tuning = path.resolve().parent.parent / "tuning.json"
    if threshold is not None:
        return replace(output, thresholds=dict.fromkeys(output.classes, threshold))
    if path.is_file() and tuning.is_file():
        from sedlib.data.labels.names import composed
        from sedlib.decoding.choices import Tuning

        print(f"F-scores use the thresholds in {tuning}", file=sys.stderr)
        tuned = Tuning.load(tuning).thresholds("collar_f1")
        return replace(output, thresholds={composed(label): value for label, value in tuned.items()})
    return output


def _scored_clips(truth: "Labels", outputs: "dict[Path, SystemOutput]", only_scored: bool) -> "Labels":
    for path, output in outputs.items():
        if output.scores is not None:
            names = output.names
            missing = [name for name in truth if name not in names]
            if missing and not only_scored:
                raise InputError(
                    f"{path}: has no scores for {len(missing)} of the truth's {len(truth)} clips "
                    f"({', '.join(missing[:3])}{', ...' * (len(missing) > 3)}); --only-scored scores the rest"
                )
            truth = {name: clip for name, clip in truth.items() if name in names}
    return truth
