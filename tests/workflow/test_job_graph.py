"""The graph on which the benchmarks project a run's time is the workflow's."""

import re
import runpy
from collections import Counter, defaultdict
from functools import cache

import pytest
from projects import CHECKOUT, Project

from sedlib.config.load import load_config
from sedlib.recipes.plan import Plan

graph = runpy.run_path(str(CHECKOUT / "benchmarks/job_graph.py"))
RULES = "train", "score", "tune", "pseudo_label", "evaluate"


def shape(rules, needs):
    """How many jobs there are of each rule and with so many jobs of each rule before them."""

    @cache
    def before(job):
        return set(needs[job]).union(*map(before, needs[job]))

    counts = {job: Counter(rules[one] for one in before(job)) for job in rules if rules[job] in RULES}
    return Counter((rules[job], *(counts[job][rule] for rule in RULES)) for job in counts)


def test_it_has_snakemakes_jobs_and_dependencies(tmp_path):
    dot = (
        Project(tmp_path)
        .configure({"preset": "paper"})
        .run("--dag", environment={"CUDA_VISIBLE_DEVICES": "0,1"})
    )
    rules, needs = dict(re.findall(r'(\d+)\[label = "(train|\w+)', dot)), defaultdict(list)
    for first, second in re.findall(r"(\d+) -> (\d+)", dot):
        needs[second].append(first)
    jobs = graph["jobs_of"](Plan(load_config(tmp_path / "config.yaml")), 2)
    assert shape({job: job.rule for job in jobs}, {job: job.needs for job in jobs}) == shape(rules, needs)


def test_no_networks_give_the_same_scores_twice(tmp_path):
    plan = Plan(load_config(Project(tmp_path).configure({"preset": "paper"}).folder / "config.yaml"))
    scored = [(plan.systems[job.owner], job.set) for job in graph["jobs_of"](plan, 1) if job.rule == "score"]
    assert len({(system.members, system.score_types, name) for system, name in scored}) == len(scored)


@pytest.mark.parametrize(("gpus", "expected"), [(1, 10), (2, 7), (9, 7)])
def test_only_jobs_that_hold_a_gpu_wait_for_each_other(gpus, expected):
    first, second = graph["Job"]("train", "a"), graph["Job"]("train", "b")
    tune = graph["Job"]("tune", needs=(first,))
    seconds = {first: 4, second: 5, tune: 2, graph["Job"]("score", needs=(tune,)): 1}
    assert graph["makespan"](list(seconds), seconds, gpus) == expected
