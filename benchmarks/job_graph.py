"""The jobs behind `results/tcsed_ensemble`, found without Snakemake, and their schedule on some GPUs."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field

from sedlib.recipes.parts import Stage, System
from sedlib.recipes.plan import Plan
from sedlib.recipes.provenance import Provenance

ON_GPU = "train", "score", "pseudo_label"


@dataclass(frozen=True)
class Job:
    """`prepare` stands for a set's checks, stores and statistics, and `finish` for the last few jobs."""

    rule: str
    owner: str = ""
    """A stage or a system."""
    set: str = ""
    pack: tuple[str, ...] = ()
    needs: tuple["Job", ...] = field(default=(), compare=False, repr=False)


def jobs_of(plan: Plan, gpus: int) -> list[Job]:
    """Each job stands after those that it needs."""
    jobs: dict[Job, Job] = {}
    trained = {
        file: (stage, pack)
        for stage in plan.stages.values()
        for pack in stage.packs(gpus, plan.config.compute.pack)
        for member, file in zip(stage.members, stage.files, strict=True)
        if member in pack
    }
    soft_labels = {
        table: (labeller.system, name)
        for labeller in plan.labellers.values()
        for name, table in labeller.tables.items()
    }

    def add(needs: Callable[[], list[Job]], *key: str, pack: tuple[str, ...] = ()) -> Job:
        if (job := Job(*key, pack=pack)) not in jobs:
            jobs[job] = Job(*key, pack=pack, needs=tuple(needs()))
        return jobs[job]

    def prepare(name: str) -> Job:
        return add(list, "prepare", "", name)

    def train(stage: Stage, pack: tuple[str, ...]) -> Job:
        sets = [
            prepare(name) for name in [*(one.name for one in plan.sets.with_role("train")), stage.selects_on]
        ]
        tables = [soft_labels[table] for table in stage.labels.values() if table in soft_labels]
        return add(lambda: sets + [label(*one) for one in tables], "train", stage.name, pack=pack)

    def networks(system: System) -> list[Job]:
        tagger = [tune(system.tagger)] if system.tagger else []
        return [train(*trained[file]) for file in system.members] + tagger

    def score(system: System, name: str) -> Job:
        system = plan.systems[system.scores_of or system.name]
        return add(lambda: [*networks(system), prepare(name)], "score", system.name, name)

    def tune(system: System) -> Job:
        return add(lambda: [score(system, system.tunes_on)], "tune", system.name)

    def label(system: System, name: str) -> Job:
        return add(lambda: [tune(system)], "pseudo_label", system.name, name)

    def evaluate(system: System, name: str) -> Job:
        return add(lambda: [score(system, name), tune(system)], "evaluate", system.name, name)

    final = plan.systems["tcsed_ensemble"]
    last = [evaluate(final, name) for name in plan.sets.reported] + list(
        map(tune, Provenance(plan, final).rounds)
    )
    add(lambda: last, "finish")
    return list(jobs.values())


def makespan(jobs: list[Job], seconds: dict[Job, float], gpus: int) -> float:
    """A ready job starts at once, trainings first, and cores are never short."""
    waiting, done, now = sorted(jobs, key=lambda job: job.rule != "train"), set[Job](), 0.0
    running: list[tuple[float, int, Job]] = []
    while waiting or running:
        for job in list(waiting):
            is_free = job.rule not in ON_GPU or sum(one.rule in ON_GPU for *_, one in running) < gpus
            if is_free and done.issuperset(job.needs):
                waiting.remove(job)
                heapq.heappush(running, (now + seconds[job], len(waiting), job))
        now, _, job = heapq.heappop(running)
        done.add(job)
    return now
