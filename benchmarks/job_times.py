"""How long each job takes at DESED's size, from short runs of its work on the device at hand.

As a script it is one training job, which prints its times: only a new process shows what starting costs.
"""

import json
import subprocess
import sys
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from job_graph import Job
from made_up import make_scores, make_truth
from plain import DEVICE, seconds
from training import first_steps

from sedlib.config.load import PRESETS, load_config
from sedlib.data.records import Clip, Event
from sedlib.data.scores import Scores
from sedlib.data.stores import Store, write_audio, write_features
from sedlib.data.windows import window_length
from sedlib.decoding.choices import Tuning
from sedlib.decoding.decode import detect_events, process
from sedlib.decoding.tuning import tune
from sedlib.inference.ensemble import Ensemble, EnsembleMetadata, read_windows
from sedlib.inference.labelling import label_store
from sedlib.metrics.summary import summarise
from sedlib.models.front_end import Statistics
from sedlib.models.network import NetworkSpec
from sedlib.models.weights import DataSpec
from sedlib.recipes.parts import Stage, System
from sedlib.recipes.plan import Plan
from sedlib.training.clips import Pool, TrainingSet
from sedlib.training.pack import build_members
from sedlib.training.targets import TargetEncoder
from sedlib.training.task import task_of
from sedlib.training.validation import HeldOut
from sedlib.util.memory import tune_memory

CLIPS = {"synthetic": 12_576, "weak": 1_578, "unlabelled": 14_412, "validation": 1_168, "eval": 692}
CLASSES = tuple(f"class{number}" for number in range(10))
SAMPLE, STEPS = (256, 40) if DEVICE.type == "cuda" else (20, 3)
"""Clips and training steps that are timed."""
LABELS = {str(n): Clip((Event(n % 3, n % 3 + 1, CLASSES[n % 10]),)) for n in range(SAMPLE)}
TUNING_CLIPS = 146
TRUTH = make_truth(TUNING_CLIPS)
PREPARATION_SECONDS, FINISH_SECONDS = 0.006, 60
"""For a clip, and for psds_eval and the report. Assumed, as a GPU machine may lack their libraries."""


class Measured:
    """`folder` holds the sample's stores."""

    def __init__(self, preset: str, folder: Path) -> None:
        self.preset, self.folder = preset, folder
        self.plan = Plan(load_config(PRESETS / f"{preset}.yaml", {"preset": preset}))
        audio, features = self.plan.config.audio, self.plan.config.features
        statistics = Statistics(mean=(2.0,) * features.bands, std=(2.0,) * features.bands, quiet_peak=0)
        self.data_spec = DataSpec(classes=CLASSES, audio=audio, features=features, statistics=statistics)
        if not (folder / "audio.h5").exists():
            noise = partial(np.random.default_rng(0).standard_normal, window_length(audio), np.float32)
            write_audio(folder / "audio.h5", {name: [noise()] for name in LABELS}, audio)
            store = Store(folder / "audio.h5")
            write_features(
                folder / "features.h5", map(self.data_spec.front_end().extract, store), store.index
            )
        self.audio, self.features = Store(folder / "audio.h5"), Store(folder / "features.h5")
        self.known: dict[object, dict] = {}
        self.start_up, self.raw_scores = cache(self.start_up), cache(self.raw_scores)

    def parts(self, job: Job) -> dict[str, float]:
        """Seconds by kind of work."""
        if job.rule in ("prepare", "finish"):
            return {job.rule: CLIPS[job.set] * PREPARATION_SECONDS if job.set else FINISH_SECONDS}
        if job.rule == "train":
            stage = self.plan.stages[job.owner]
            recipe, times = stage.method.recipe, self.training(stage, job.pack)
            return {
                "start-up": times["start"] + times["load"] * sum(CLIPS[name] for name in stage.labels),
                "training steps": times["step"] * recipe.steps,
                "validation": times["validation"] * recipe.validations * CLIPS[stage.selects_on],
            }
        system = self.plan.systems[job.owner]
        if job.rule in ("tune", "evaluate"):
            work = self.tuned(system)["seconds"] if job.rule == "tune" else self.evaluation(system)
            return {job.rule: work * CLIPS[job.set or system.tunes_on] / TUNING_CLIPS}
        return {"start-up": self.start_up(), job.rule: self.inference(job, system) * CLIPS[job.set]}

    def start_up(self) -> float:
        """Of a job that runs networks."""
        return self.child()["start"]

    def compilation(self, job: Job) -> float:
        """What the first training takes longer to start than the same one after it. Call this first."""
        cold = self.child(job.owner, *job.pack)["start"]
        return max(0, cold - self.training(self.plan.stages[job.owner], job.pack)["start"])

    def training(self, stage: Stage, pack: tuple[str, ...]) -> dict[str, float]:
        key = stage.method.architecture, *(name.strip("0123456789") for name in pack)
        if key not in self.known:
            self.known[key] = times = self.child(stage.name, *pack)
            step, start = 1000 * times["step"] / len(pack), times["start"]
            print(
                f"{stage.name}, pack of {len(pack)}: {step:.1f} ms a model and step, starts in {start:.1f} s"
            )
        return self.known[key]

    def child(self, *job: str) -> dict[str, float]:
        command = [sys.executable, __file__, str(time.time()), self.preset, str(self.folder), *job]
        return json.loads(subprocess.check_output(command).splitlines()[-1])

    def network_specs(self, system: System | None) -> list[NetworkSpec]:
        return [
            task_of(stage.name, member, 0, stage.method, self.data_spec).network_spec
            for stage in self.plan.stages.values()
            for member, file in zip(stage.members, stage.files, strict=True)
            if system and file in system.members
        ]

    def inference(self, job: Job, system: System) -> float:
        """Seconds a clip, reading and decoding included. The weights are random."""
        weak = LABELS if job.rule == "pseudo_label" and self.plan.sets[job.set].kind == "weak" else None
        key = job.rule, len(system.members), system.score_types, bool(weak)
        if key not in self.known:
            metadata = EnsembleMetadata(
                data_spec=self.data_spec,
                members=self.network_specs(system),
                taggers=self.network_specs(system.tagger),
                tag_thresholds=dict.fromkeys(CLASSES, 0.5),
            )
            weights = torch.nn.ModuleList(one.build() for one in metadata.networks).state_dict()
            ensemble = Ensemble(metadata, weights).to(DEVICE)
            work = partial(ensemble.score_store, self.features, system.score_types)
            if job.rule == "pseudo_label":
                tuning, criterion = self.tuned(system)["tuning"], self.plan.labellers[system.name].criterion
                work = partial(label_store, ensemble, tuning, criterion, self.features, weak)
            self.known[key] = {"seconds": min(seconds(work), seconds(work)) / SAMPLE}
        return self.known[key]["seconds"]

    def raw_scores(self, name: str) -> Scores:
        scores = make_scores(TRUTH, hop=self.data_spec.features.hop_seconds, seed=sum(name.encode()))
        values = scores.clip_maxima().repeat(np.diff(scores.starts), 1) if name == "tags" else scores.values
        return scores.with_values(values.astype(np.float32))

    def tuned(self, system: System) -> dict:
        if (key := (system.score_types, system.criteria)) not in self.known:
            raw_scores, found = {name: self.raw_scores(name) for name in system.score_types}, list[Tuning]()
            tune(raw_scores, dict(list(TRUTH.items())[:3]), system.grid, system.criteria)  # loads the kernels
            work = seconds(lambda: found.append(tune(raw_scores, TRUTH, system.grid, system.criteria)))
            self.known[key] = {"tuning": found[0], "seconds": work}
        return self.known[key]

    def evaluation(self, system: System) -> float:
        """It overstates, as the bootstrap's fixed costs are multiplied out too."""
        if "evaluate" not in self.known:
            raw_scores, tuning = (
                {name: self.raw_scores(name) for name in system.score_types},
                self.tuned(system)["tuning"],
            )
            scores = {name: process(raw_scores, tuning, name) for name in ("psds1", "psds2")}
            events = detect_events(raw_scores, tuning)
            work = partial(summarise, TRUTH, raw_scores["tags"].durations, events=events, **scores)
            work()
            self.known["evaluate"] = {"seconds": seconds(lambda: work(intervals=True))}
        return self.known["evaluate"]["seconds"]


class Assumed(Measured):
    """The GPU's times follow from one given step time. Tuning and evaluation are still measured."""

    FIXED_SHARE = 0.4
    """Of the step of a pack of four, this much does not shrink with the pack."""
    START_SECONDS, TRAINING_START_SECONDS, COMPILATION_SECONDS = 10, 40, 60
    CONTEXT_PASSES = 4
    """Five contexts cost as much as so many plain passes."""

    def __init__(self, preset: str, folder: Path, step: float) -> None:
        """`step` is in seconds for one model in a pack of four."""
        super().__init__(preset, folder)
        self.step, self.forward = step, step / self.plan.config.fbcrnn.batch_size / 3

    def start_up(self) -> float:
        return self.START_SECONDS

    def compilation(self, job: Job) -> float:
        return self.COMPILATION_SECONDS

    def training(self, stage: Stage, pack: tuple[str, ...]) -> dict[str, float]:
        step = self.step * (4 * self.FIXED_SHARE + len(pack) * (1 - self.FIXED_SHARE))
        validation = self.forward * len(pack)
        return {"start": self.TRAINING_START_SECONDS, "load": 0, "step": step, "validation": validation}

    def inference(self, job: Job, system: System) -> float:
        passes = (
            self.CONTEXT_PASSES
            if any(score_type.startswith("context") for score_type in system.score_types)
            else 1
        )
        return self.forward * (passes * len(system.members) + len(self.network_specs(system.tagger)))


def train_briefly(sample: Measured, stage: Stage, pack: list[str]) -> dict[str, float]:
    """The seconds of a step of the whole pack, and of loading and validating one clip."""
    data_spec, front_end = sample.data_spec, sample.data_spec.front_end()
    sets = [TrainingSet(sample.audio, LABELS).with_share(share) for share in stage.method.shares.values()]
    tasks = [task_of(stage.name, name, 0, stage.method, data_spec) for name in pack]
    members = build_members(tasks, data_spec, sets, HeldOut(sample.features, LABELS), DEVICE)

    train = partial(first_steps, members, STEPS)

    def validate() -> None:
        for member in members:
            member.validation(member.best, member.objective.score_type)

    def load() -> None:
        pool = Pool(sets[:1], TargetEncoder(CLASSES, front_end.hop / front_end.rate), 0)
        if DEVICE.type == "cuda":
            pool.windows.move_to(DEVICE)

    seconds(train)
    seconds(validate)
    step, validation, loading = seconds(train), seconds(validate), seconds(load)
    return {
        "step": step / STEPS,
        "validation": validation / SAMPLE,
        "load": loading / SAMPLE,
        "spent": 2 * (step + validation) + loading,
    }


if __name__ == "__main__":
    tune_memory()
    started, name, place, *asked = sys.argv[1:]
    measured = Measured(name, Path(place))
    if asked:
        result = train_briefly(measured, measured.plan.stages[asked[0]], asked[1:])
    else:
        network_spec = measured.network_specs(measured.plan.systems["stages/fbcrnn0-0"])[0]
        metadata = EnsembleMetadata(data_spec=measured.data_spec, members=[network_spec])
        one = Ensemble(metadata, torch.nn.ModuleList([network_spec.build()]).state_dict()).to(DEVICE)
        next(one.score_windows(read_windows(measured.features), ["tags"]))
        result = {"spent": 0}
    elapsed = time.time() - float(started) if DEVICE.type == "cuda" else time.process_time()
    print(json.dumps(result | {"start": elapsed - result["spent"]}))
