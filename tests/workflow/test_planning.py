"""What the workflow plans, without running it."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from projects import CHECKOUT, Project

from sedlib.cli.run import targets_first
from sedlib.jobs.devices import lease, visible_gpus


def trainings(project, *arguments, **options):
    found = (
        re.fullmatch(r"Train (.*): (.*) steps each", job) for job in project.planned(*arguments, **options)
    )
    return [(match[1].split(", "), match[2]) for match in found if match]


@pytest.mark.parametrize(("gpus", "largest"), [("", 1), ("0", 4), ("3,5", 4), ("0,1,2,3,4,5,6,7", 1)])
def test_the_paper_plans_32_trainings_of_40000_steps_in_packs(tmp_path, gpus, largest):
    packs = trainings(
        Project(tmp_path).configure({"preset": "paper"}), environment={"CUDA_VISIBLE_DEVICES": gpus}
    )
    expected = [
        f"fbcrnn{stage}/{member}" for stage, size in enumerate([8, 4, 4, 4]) for member in range(size)
    ]
    expected += [
        f"tcsed{labels}_{turn}/{name}" for labels in "23" for turn in "01" for name in ("cnn", "crnn", "ctnn")
    ]
    assert sorted(member for members, _ in packs for member in members) == expected
    assert {steps for _, steps in packs} == {"40,000"}
    assert max(len(members) for members, _ in packs) == largest


def test_the_ablations_and_single_members_are_targets(tmp_path):
    shutil.copy(CHECKOUT / "config.yaml", tmp_path)
    planned = Project(tmp_path).planned("results/stages/fbcrnn0_no_sll-1", "results/stages/fbcrnn1_no_psll")
    members = {job.split()[1] for job in planned if job.startswith("Train")}
    assert members == {
        "fbcrnn0_no_sll/1:",
        "fbcrnn0/0:",
        "fbcrnn0/1:",
        "fbcrnn1_no_psll/0:",
        "fbcrnn1_no_psll/1:",
    }
    assert {job for job in planned if job.startswith("Label")} == {
        "Label unlabelled for pseudo_labels/fbcrnn0_tags"
    }


def test_a_misspelled_target_is_answered_with_the_nearest(tmp_path):
    output = Project(tmp_path).configure({}).run("-n", "results/tcsed_ensembel", status=1)
    assert "the nearest are results/tcsed_ensemble, " in output.splitlines()[-1]


@pytest.mark.parametrize(
    ("typed", "passed"),
    [
        ("--cores 8 --resources gpu=2 results/x", "results/x --cores 8 --resources gpu=2"),
        ("./results/x --cores 8", "results/x --cores 8"),
        ("--configfile a.yaml -- results/x/", "results/x/ --configfile a.yaml"),
        ("results/x --forcerun results/y", "results/x --forcerun results/y"),
    ],
)
def test_targets_may_stand_anywhere(typed, passed):
    assert targets_first(typed.split()) == passed.split()


@pytest.mark.parametrize(("listed", "gpus"), [("3, 5", ["3", "5"]), ("", []), ("-1", []), ("1,-1,2", ["1"])])
def test_visible_gpus_follow_cudas_rules(monkeypatch, listed, gpus):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", listed)
    assert visible_gpus() == gpus


def test_no_two_jobs_hold_one_gpu(tmp_path):
    def third_job():
        with lease(["3", "5"], tmp_path) as gpu:
            return gpu

    with ThreadPoolExecutor() as pool, lease(["3", "5"], tmp_path) as first:
        with lease(["3", "5"], tmp_path) as second:
            waiting = pool.submit(third_job)
            with pytest.raises(TimeoutError):
                waiting.result(0.3)
        assert (first, second, waiting.result()) == ("3", "5", "5")
