"""Every stage and system that a config and its data allow."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sedlib.config.data import SetSettings
from sedlib.config.settings import Config
from sedlib.config.training import Recipe, SystemSettings
from sedlib.data.corpus import resolve_sets
from sedlib.data.dataset import Dataset
from sedlib.data.demo import demo_data
from sedlib.errors import InputError
from sedlib.pipeline import first_paper, layout
from sedlib.pipeline.parts import Labeller, SetInfo, Share, Stage, System

SHARE_KEYS = {
    "weak",
    "unlabelled",
    "synthetic",
    "strong",
    "synthetic20",
    "strong_label_real",
}  # groups, and DESED's


class Plan:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.is_demo = config.data.root is None and not config.data.sets
        self.data = demo_data(layout.DEMO, config.demo) if self.is_demo else config.data
        self.datasets = {} if self.is_demo else resolve_sets(config.data)
        """Empty for the demo, whose files may not exist yet."""
        described: Mapping[str, Dataset | SetSettings] = self.datasets or self.data.sets
        self.sets = {
            name: SetInfo(name, one.role, one.kind, one.origin) for name, one in sorted(described.items())
        }
        root = layout.DEMO if self.is_demo else Path()
        self.truths = {name: root / one.truth for name, one in described.items() if one.truth}
        self.front_ends = {"default": config.features}
        self.stages: dict[str, Stage] = {}
        self.systems: dict[str, System] = {}
        self.labellers: dict[str, Labeller] = {}
        self.notes: list[str] = []
        """What drops out for this data, and why."""
        self.target = "tcsed_ensemble"
        first_paper.add_to(self)

    def with_role(self, *roles: str) -> list[SetInfo]:
        return [info for info in self.sets.values() if info.role in roles]

    @property
    def validation(self) -> SetInfo:
        """The set that selects checkpoints and tunes: strong if there is such a one, and real if possible."""
        if not (candidates := self.with_role("validation")):
            raise InputError("no set has the role validation")
        return min(
            candidates,
            key=lambda info: (info.kind != "strong", info.origin != "real", info.name != "validation"),
        )

    @property
    def reported(self) -> list[str]:
        return [info.name for role in ("validation", "eval") for info in self.with_role(role)]

    @property
    def criteria(self) -> tuple[str, ...]:
        return ("collar_f1", "psds1", "psds2") if self.validation.kind == "strong" else ("collar_f1",)

    @property
    def lineage(self) -> list[str]:
        """The first paper's systems, in the order of their making."""
        return [*self.systems["tcsed_ensemble"].rounds, "fbcrnn_ensemble", "tcsed_ensemble"]

    def is_timed(self, name: str) -> bool:
        """Can this set be scored on when things sound?"""
        return self.sets[name].kind == self.validation.kind == "strong"

    def shares(self, settings: SystemSettings) -> dict[str, Share]:
        """The training sets that `settings` do not leave out."""
        if unknown := (settings.repeats.keys() | settings.quotas.keys()) - self.sets.keys() - SHARE_KEYS:
            raise InputError(
                f"repeats or quotas name {min(unknown)!r}, but the sets are {', '.join(self.sets)}"
            )
        shares = {info.name: Share.of(info, settings) for info in self.with_role("train")}
        shares = {name: share for name, share in shares.items() if share.repeats}
        if all(share.pseudo for share in shares.values()):
            raise InputError("there is no labelled training set with repeats above 0")
        return shares

    @staticmethod
    def recipe(settings: SystemSettings) -> Recipe:
        return Recipe(**{key: getattr(settings, key) for key in Recipe.model_fields})

    def add_system(self, system: System) -> System:
        self.systems[system.name] = system
        return system

    def add_stage(self, stage: Stage, like: System) -> System:
        """Also add the stage's ensemble, which is returned, and each member alone, as systems like `like`."""
        self.stages[stage.name] = stage
        for member, file in zip(stage.members, stage.files, strict=True):
            self.add_system(replace(like, name=f"stages/{stage.name}-{member}", members=(file,)))
        return self.add_system(replace(like, name=f"stages/{stage.name}", members=stage.files))

    def add_labeller(self, labeller: Labeller) -> dict[str, str]:
        self.labellers[labeller.system.name] = labeller
        self.add_system(labeller.system)
        return labeller.tables
