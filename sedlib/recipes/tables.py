"""The systems and sets in each table of the two papers, and the figures printed there, in percent."""

from collections.abc import Iterable, Sequence

from sedlib.config.section import Section
from sedlib.recipes import layout
from sedlib.recipes.plan import Plan
from sedlib.recipes.xie2022 import REAL_LABELS

FIRST, SECOND = "Ebbers and Haeb-Umbach", "Xie et al."
PSDS = "psds1_50", "psds2_50"  # both papers predate exact PSDS
FBCRNN_FIGURES = {
    "fbcrnn0": "31.6±0.6 67.3±1.7 44.1±1.1 83.8±0.8",
    "fbcrnn0_no_sll": "29.0±2.1 67.2±3.0 41.2±1.9 83.3±0.6",
    "fbcrnn1": "36.4±0.5 68.0±1.0 49.1±1.4 84.6±0.3",
    "fbcrnn1_no_psll": "33.2±0.7 68.9±1.3 47.4±0.6 85.1±0.7",
    "fbcrnn2": "38.2±0.9 68.9±1.3 50.9±1.0 85.1±0.4",
    "fbcrnn3": "37.9±1.4 70.2±1.2 50.7±1.2 85.6±0.6",
}
TCSED_FIGURES = {
    ("cnn", 0): "38.2±2.7 64.4±0.4 54.4±0.1",
    ("crnn", 0): "39.7±0.8 66.7±0.8 54.5±0.1",
    ("ctnn", 0): "40.9±1.5 66.2±0.6 55.7±0.5",
    ("cnn", 1): "39.6±1.2 64.3±0.6 54.4±0.3",
    ("crnn", 1): "39.8±0.6 67.0±1.0 56.6±0.1",
    ("ctnn", 1): "40.8±1.6 66.3±0.4 56.5±0.6",
}
ENSEMBLES = {
    layout.as_published("baseline"): ("Baseline", "35.9 59.6 40.8"),
    "fbcrnn_ensemble": ("FBCRNN ensemble", "40.6 70.7 52.4"),
    "tcsed_ensemble": ("TCSED ensemble", "45.5 68.4 59.6"),
}
SYSTEMS = {
    "baseline": ("Baseline", "33.6 53.6 64.1 40.1"),
    "xie_system1": ("System 1", "46.0 76.8 86.7 56.0"),
    "xie_system2": ("System 2", "7.2 85.6 90.9 22.8"),
    "xie_system3": ("System 3", "36.0 67.4 85.6 39.7"),
}
STRONG_LABELS = {  # by the origin of the validation set
    "xie_system3": ("Synthetic", {"real": "32.9 61.3", "synthetic": "46.7 69.6"}),
    REAL_LABELS: ("Real", {"real": "41.0 66.3", "synthetic": "32.8 49.6"}),
}
VALIDATION_SETS = {"real": "validation", "synthetic": "synthetic_validation"}


class Row(Section):
    label: str
    set: str
    systems: tuple[str, ...]
    """The row shows their mean."""
    published: tuple[str, ...] = ()

    @property
    def entries(self) -> list[str]:
        return [layout.of_system(system, f"{self.set}/metrics.json") for system in self.systems]


class Table(Section):
    title: str
    metrics: tuple[str, ...]
    rows: tuple[Row, ...]
    notes: tuple[str, ...]


def tables_of(plan: Plan) -> dict[str, Table]:
    """By the name of their files. A table whose systems drop out for this data has no rows."""
    evals = [one.name for one in plan.sets.with_role("eval")]
    test = "eval" if "eval" in evals else next(iter(evals), plan.sets.validation.name)
    notes = [] if evals else [f"There is no eval set, so {test} stands in; it was also used for tuning."]
    ensembles = [row(label, test, [name], figures) for name, (label, figures) in ENSEMBLES.items()]
    published = [
        row(label, plan.sets.validation.name, [layout.as_published(name)], figures, "validation")
        for name, (label, figures) in SYSTEMS.items()
    ]
    tuned = [
        row(f"{label}, {how}", test, [system])
        for name, (label, _) in SYSTEMS.items()
        for how, system in (("as published", layout.as_published(name)), ("tuned", name))
    ]
    three, four = (*PSDS, "collar_f1"), (*PSDS, "intersection_f1", "collar_f1")
    first = [*notes, *plan.notes]
    parts = {
        "fbcrnn": (f"Single FBCRNNs ({FIRST}, Table 1)", (*three, "tag_f1"), fbcrnn_rows(plan, test), first),
        "tcsed": (
            f"Single tag-conditioned networks ({FIRST}, Table 2)",
            three,
            tcsed_rows(plan, test),
            first,
        ),
        "ensembles": (f"Ensembles ({FIRST}, Table 3)", three, ensembles, first),
        "systems": (f"Systems, decoded as published ({SECOND}, Table 1)", four, published, []),
        "systems_tuned": ("The same systems with and without tuning", four, tuned, notes),
        "strong_labels": (f"Synthetic or real strong labels ({SECOND}, Table 2)", PSDS, *origin_rows(plan)),
    }
    return {name: table(plan, *part) for name, part in parts.items()}


def row(label: str, on: str, systems: Iterable[str], figures: str = "", of: str = "eval") -> Row:
    """The paper's `figures` are `of` one of DESED's sets, and are not shown beside another."""
    published = figures.split() if on == of else []
    return Row(label=label, set=on, systems=tuple(systems), published=tuple(published))


def table(plan: Plan, title: str, metrics: Sequence[str], rows: list[Row], notes: list[str]) -> Table:
    notes = list(notes)
    for one in rows:
        label, name = one.label.split(",")[0], one.systems[0].removesuffix(layout.as_published(""))
        causes = [f"left out: {plan.unavailable[name]}"] if name in plan.unavailable else []
        notes += [f"{label}: {note}" for note in causes or plan.systems[name].notes]
    kept = tuple(one for one in rows if one.systems[0] in plan.systems)
    return Table(title=title, metrics=tuple(metrics), rows=kept, notes=tuple(dict.fromkeys(notes)))


def fbcrnn_rows(plan: Plan, on: str) -> list[Row]:
    stages = [stage for stage in plan.own.stages if stage.method.architecture == "fbcrnn"]
    return [
        row(
            stage.name.replace("fbcrnn", "Iteration ").replace("_no_", " without "),
            on,
            (f"{stage.system}-{member}" for member in stage.members),
            FBCRNN_FIGURES.get(stage.name, ""),
        )
        for stage in sorted(stages, key=lambda stage: (len(stage.name.split("_")[0]), stage.name))
    ]


def tcsed_rows(plan: Plan, on: str) -> list[Row]:
    """Each is over the sets of pseudo labels."""
    groups: dict[tuple[str, int], list[str]] = {}
    for stage in plan.own.stages:
        for member in stage.members if stage.method.architecture == "tag_conditioned" else ():
            iteration = int(stage.name.split("_")[-1])
            groups.setdefault((member, iteration), []).append(f"{stage.system}-{member}")
    return [
        row(f"{key[0].upper()}, iteration {key[1]}", on, systems, TCSED_FIGURES.get(key, ""))
        for key, systems in sorted(groups.items())
    ]


def origin_rows(plan: Plan) -> tuple[list[Row], list[str]]:
    """The rows, and why there are none."""
    for name, (label, _) in STRONG_LABELS.items():
        sets = [plan.sets[one] for one in plan.stages[name].labels] if name in plan.stages else []
        if {one.origin for one in sets if one.kind == "strong"} != {label.lower()}:
            return [], [
                "This comparison needs System 3, and both a synthetic and a real strong training set."
            ]
    sets = [plan.sets.validation, *(one for one in plan.sets.values() if one.role == "validation")]
    return [
        row(label, one.name, [layout.as_published(name)], figures[one.origin], VALIDATION_SETS[one.origin])
        for one in dict.fromkeys(sets)
        for name, (label, figures) in STRONG_LABELS.items()
    ], []
