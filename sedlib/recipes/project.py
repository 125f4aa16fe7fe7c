"""A project in a notebook: its sets, its settings, and the steps that follow a training."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

import torch
from pydantic import ValidationError

from sedlib.config.faults import explain
from sedlib.config.load import PRESETS, load_config
from sedlib.config.merging import merge
from sedlib.config.method import Method
from sedlib.config.overrides import Overrides
from sedlib.config.settings import Config, Preset
from sedlib.decoding.evaluation import evaluate
from sedlib.decoding.tuning import tune
from sedlib.inference.detector import Detector
from sedlib.inference.ensemble import Ensemble
from sedlib.models.weights import TrainedMember
from sedlib.recipes import best, layout
from sedlib.recipes.plan import Plan
from sedlib.recipes.preparation import Stored, prepare, read_prepared
from sedlib.training.clips import TrainingSet
from sedlib.training.train import PreparedSets
from sedlib.util.errors import InputError
from sedlib.util.hardware import choose_device

SCORE_TYPES = "tags", "frames"
NO_SETTINGS = {
    "members": "is an argument of train",
    "own_network": "is train's first argument",
    "own_loss": "is train's argument `loss`",
    "rounds": "of self-training are the workflow's; train makes one",
}


class Project:
    """Prepared sets with their settings. Get one from `Project.open` or `Project.prepare`."""

    sets: PreparedSets

    def __init__(self, plan: Plan, stored: Stored, folder: Path) -> None:
        self.plan, self.config, self.folder = plan, plan.config, folder
        data_spec, self.stored = stored
        training = {}
        for info in plan.sets.with_role("train"):
            features, labels, embeddings = self.stored[info.name]
            training[info.name] = TrainingSet(features, labels, kind=info.kind, embeddings=embeddings)
        self.sets = PreparedSets(data_spec, training, self.stored[plan.sets.validation.name])

    @classmethod
    def open(cls, folder: str | os.PathLike = ".") -> "Project":
        """The project in `folder`, with the sets as its last run prepared them. Nothing in it is changed."""
        folder = Path(folder).expanduser().absolute()
        config = load_config(folder / "config.yaml")
        if config.data.root or config.data.sets:
            root = folder / (config.data.root or Path()).expanduser()
            config = config.model_copy(update={"data": config.data.model_copy(update={"root": root})})
        plan = Plan(config)
        return cls(plan, read_prepared(plan, folder), folder)

    @classmethod
    def prepare(cls, root: str | os.PathLike, /, preset: str = "laptop", **settings: Any) -> "Project":
        """From the recordings and labels under `root`. `settings` are keys of config.yaml.

        The features are kept in a temporary folder for as long as the project lives.
        """
        given = merge({"data": {"root": os.fspath(root)}}, {"preset": preset, **settings})
        if preset not in get_args(Preset):
            raise InputError(f"preset={preset!r}: it must be one of {', '.join(get_args(Preset))}")
        config = load_config(PRESETS / f"{preset}.yaml", Overrides(given, {"Project.prepare": given}))
        if "best" in config.encoder.feeds:
            raise InputError("encoder.feeds: embeddings are computed by `sedlib run`; then use Project.open")
        plan, folder = Plan(config), Path(tempfile.mkdtemp(prefix="sedlib-"))
        weakref.finalize(plan, shutil.rmtree, folder, ignore_errors=True)
        return cls(plan, prepare(plan, folder), folder)

    def settings(self, **overrides: Any) -> Method:
        """How `best` trains on the true labels. `overrides` are keys under `best:` in config.yaml."""
        for key in overrides.keys() & NO_SETTINGS:
            raise InputError(f"settings: {key} {NO_SETTINGS[key]}")
        given = merge(self.config.best.model_dump(exclude={"own_network", "own_loss"}), overrides)
        try:
            config = Config.model_validate(dict(self.config) | {"best": given})
        except ValidationError as error:
            raise InputError("\n".join(f"settings: {explain(fault)}" for fault in error.errors())) from None
        return best.stage(config, self.plan.sets, "best", "best0", 1).method

    def tune(self, members: Sequence[TrainedMember], device: str | torch.device | None = None) -> Detector:
        """Join the members in an ensemble, and tune its decoding on the validation set."""
        if not (members and all(isinstance(one, TrainedMember) for one in members)):
            raise InputError("tune takes a list of members, as train returns it")
        for member in members:
            if member.metadata.data_spec != self.sets.data_spec:
                raise InputError("tune: a member was not trained on this project's sets")
            if (
                member.own_class != members[0].own_class
                or member.metadata.network_spec != members[0].metadata.network_spec
            ):
                raise InputError("tune: the members of an ensemble must have the same network and options")
        features, labels, embeddings = self.sets.validation
        encoder = self.folder / layout.encoder() if embeddings else None
        ensemble = Ensemble.of(members, encoder=encoder).to(choose_device(device))
        raw_scores = ensemble.score_store(features, SCORE_TYPES, embeddings)
        is_weak = self.plan.sets.validation.kind == "weak"
        trained_on = [self.stored[info.name].labels for info in self.plan.sets.with_role("train")]
        tuning = tune(
            raw_scores,
            labels,
            self.config.tuning,
            self.plan.sets.criteria,
            weak=is_weak,
            trained_on=trained_on,
        )
        return Detector(ensemble, tuning.with_bands([labels, *trained_on]))

    def evaluate(self, detector: Detector, name: str = "validation") -> dict[str, Any]:
        """The detector's figures on a validation or eval set, as in metrics.json."""
        if name not in (known := [one for one in self.plan.sets.reported if one in self.stored]):
            raise InputError(f"{name!r} is no prepared validation or eval set; there are {', '.join(known)}")
        if detector.ensemble.metadata.data_spec != self.sets.data_spec:
            raise InputError("the detector was not trained on this project's sets; use `sedlib evaluate`")
        features, labels, embeddings = self.stored[name]
        score_types = {"tags"}.union(*map(detector.tuning.score_types, detector.tuning.choices))
        raw_scores = detector.ensemble.score_store(features, sorted(score_types), embeddings)
        return evaluate(raw_scores, detector.tuning, labels, self.plan.sets.is_timed(name)).metrics
