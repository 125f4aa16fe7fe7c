"""What results/comparison compares: for each variant of the settings, one system a seed."""

import difflib
from dataclasses import dataclass, field

from sedlib.config.experiments import Variant, variants_of
from sedlib.config.settings import Config
from sedlib.recipes import catalogue, layout
from sedlib.recipes.parts import Parts
from sedlib.recipes.sets import Sets
from sedlib.recipes.variants import Additions, add_variant
from sedlib.util.errors import InputError

NO_EXPERIMENTS = "config.yaml has no `experiments`, so there is nothing to compare these settings with."


@dataclass(frozen=True)
class Row:
    name: str
    systems: tuple[str, ...]
    """One for each seed."""


@dataclass(frozen=True)
class Comparison:
    rows: tuple[Row, ...]
    seeds: tuple[int, ...]
    set: str
    """The set on which they are scored."""
    notes: tuple[str, ...] = ()
    parts: Parts = field(default_factory=Parts)
    """What it needs beyond the project's own parts."""
    purposes: dict[str, str] = field(default_factory=dict)
    """For each of those stages, the first experiment and seed that need it."""
    faults: tuple[str, ...] = ()
    """Why it cannot be made. They stop no other target."""

    @property
    def entries(self) -> list[str]:
        """Each row's files of metrics, in the order of the seeds."""
        return [
            layout.of_system(name, f"{self.set}/metrics.json") for row in self.rows for name in row.systems
        ]

    @property
    def warnings(self) -> list[str]:
        """Of variants that turn out the same, as when they override the settings of another system."""
        first: dict[tuple[str, ...], str] = {}
        return [
            f"The experiments {first[row.systems]} and {row.name} are the same: nothing in which they differ "
            f"reaches the system that they stand for, {layout.recipe_name(row.systems[0])}. "
            "An experiment's `system:` names another."
            for row in self.rows
            if first.setdefault(row.systems, row.name) != row.name
        ]


def plan_comparison(config: Config, sets: Sets, own: Parts) -> Comparison:
    """Without experiments, it has one row: the project's own settings."""
    target = catalogue.default_target(config)
    variants = variants_of(config) or {target: Variant(config, None)}
    seeds = tuple(range(config.seed, config.seed + config.seed_count))
    additions, rows, faults = Additions(config, own), [], []
    purposes: dict[str, str] = {}
    for name, variant in variants.items():
        try:
            parts = own if variant.config is config else catalogue.all_parts(variant.config, sets)
            system = find_system(parts, variant.system or target)
        except InputError as error:
            faults.append(f"experiments.{name}: {error}")
            continue
        systems = []
        for offset, seed in enumerate(seeds):
            systems.append(add_variant(additions, variant.config, parts, system, offset))
            purposes = dict.fromkeys(additions.stages, f"{name}, seed {seed}") | purposes
        rows.append(Row(name, tuple(one.name for one in systems)))
    return Comparison(
        rows=tuple(rows),
        seeds=seeds,
        set=sets.validation.name,
        notes=() if config.experiments else (NO_EXPERIMENTS,),
        parts=additions.parts(),
        purposes=purposes,
        faults=tuple(faults),
    )


def find_system(parts: Parts, given: str) -> str:
    """By its folder, such as results/best or stages/best0, or by its stage's name."""
    name = given.removeprefix("results/").removesuffix("/")
    if cause := parts.unavailable.get(name.removesuffix(layout.as_published(""))):
        raise InputError(f"{name} cannot be made: {cause}")
    scored = [system.name for system in parts.systems if system.criteria]
    for candidate in name, f"stages/{name}":
        if candidate in scored:
            return candidate
    names = sorted({one.removeprefix("stages/") for one in scored})
    nearest = difflib.get_close_matches(name.removeprefix("stages/"), names, 3, 0)
    raise InputError(
        f"{given} is no system or stage with these settings and data; the nearest are {', '.join(nearest)}"
    )
