"""Every stage and system that a config and its data allow."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from sedlib.config.best import SpectralRecipe
from sedlib.config.data import DataSettings, SetSettings
from sedlib.config.method import Share
from sedlib.config.settings import Config
from sedlib.config.training import Loop, Recipe, SetShares
from sedlib.data.corpus.dataset import Dataset
from sedlib.data.corpus.sets import resolve_sets
from sedlib.data.synthesis.demo import demo_data
from sedlib.recipes import best, ebbers2021, layout, xie2022
from sedlib.recipes.parts import Labeller, SetInfo, Stage, System
from sedlib.util.errors import InputError

GROUPS = {"weak", "unlabelled", "synthetic", "strong"}
PRESET_SETS = {"synthetic20", "strong_label_real"}  # DESED's, which presets name whatever the data


class Plan:
    def __init__(
        self, config: Config, read_sets: Callable[[DataSettings], dict[str, Dataset]] = resolve_sets
    ) -> None:
        self.config = config
        self.is_demo = config.data.root is None and not config.data.sets
        demo = config.demo.of_sets(config.demo.clips | config.demo.extra_clips)
        self.data = demo_data(layout.DEMO, demo) if self.is_demo else config.data
        self.datasets = {} if self.is_demo else read_sets(config.data)
        """Empty for the demo, whose files may not exist yet."""
        described: Mapping[str, Dataset | SetSettings] = self.datasets or self.data.sets
        self.sets = {
            name: SetInfo(name, one.role, one.kind, one.origin) for name, one in sorted(described.items())
        }
        self.extras = set(config.demo.extra_clips) - set(config.demo.clips) if self.is_demo else set()
        """The demo's sets that only the second paper asks for."""
        root = layout.DEMO if self.is_demo else Path()
        self.truths = {name: root / one.truth for name, one in described.items() if one.truth}
        self.front_ends = {"default": config.features}
        self.stages: dict[str, Stage] = {}
        self.systems: dict[str, System] = {}
        self.labellers: dict[str, Labeller] = {}
        self.notes: list[str] = []
        """What drops out for this data, and why."""
        self.unavailable: dict[str, str] = {}
        """Why each of these systems cannot be made with this config and data."""
        self.target = "best" if config.preset in ("laptop", "best") else "tcsed_ensemble"
        ebbers2021.add_to(self)
        xie2022.add_to(self)
        best.add_to(self)

    def with_role(self, *roles: str) -> list[SetInfo]:
        return [info for info in self.sets.values() if info.role in roles and info.name not in self.extras]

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

    def network_modules(self, system: System) -> set[str]:
        """The code that is loaded by name to run the system's networks."""
        members = {*system.members, *(system.tagger.members if system.tagger else ())}
        stages = (stage for stage in self.stages.values() if members.intersection(stage.files))
        return {f"sedlib.models.{stage.method.architecture}" for stage in stages}

    def require_sets(self, names: Iterable[str], key: str) -> None:
        if unknown := set(names) - self.sets.keys() - PRESET_SETS:
            raise InputError(f"{key} name {min(unknown)!r}, but the sets are {', '.join(self.sets)}")

    def embedding_seconds(self, key: str) -> float | None:
        return self.config.encoder.hop_seconds if key in self.config.encoder.feeds else None

    def encoder_notes(self, key: str) -> tuple[str, ...]:
        note = f"Beyond the paper, its networks take the embeddings of {Path(self.config.encoder.name).name}."
        return (note,) if key in self.config.encoder.feeds else ()

    def shares(self, settings: SetShares) -> dict[str, Share]:
        """The training sets that `settings` do not leave out."""
        self.require_sets((settings.repeats | settings.quotas).keys() - GROUPS, "repeats or quotas")
        shares = {
            info.name: Share(
                repeats=settings.repeats.get(info.name, settings.repeats.get(info.group, 1)),
                quota=settings.quotas.get(info.name, settings.quotas.get(info.group, 0)),
                pseudo=info.kind == "unlabelled",
            )
            for info in self.with_role("train")
        }
        shares = {name: share for name, share in shares.items() if share.repeats}
        if all(share.pseudo for share in shares.values()):
            raise InputError("there is no labelled training set with repeats above 0")
        return shares

    @staticmethod
    def recipe(settings: Loop, kind: type[Recipe | SpectralRecipe] = Recipe) -> Recipe | SpectralRecipe:
        return kind(**{key: value for key, value in settings if key in kind.model_fields})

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
