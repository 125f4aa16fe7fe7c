import shutil

import pytest
from projects import CHECKOUT, CLIPS, TINY, Project

from sedlib.config.data import DemoSettings
from sedlib.data.synthesis.demo import write_demo

CODE = "sedlib", "rules", "workflow_scripts", "profiles", "envs"


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A project in DESED's layout after a two-step run. Tests change only copies of it."""
    project = Project(tmp_path_factory.mktemp("finished")).configure(TINY, {"data": {"root": "data"}})
    write_demo(project.folder / "data", DemoSettings(clips=CLIPS))
    shutil.rmtree(project.folder / "data/withheld")
    project.output = project.run("--resources", "gpu=2", "results/tcsed_ensemble")
    return project


@pytest.fixture
def project(finished, tmp_path):
    """The finished project in another place."""
    return Project(shutil.copytree(finished.folder, tmp_path / "moved é"))


@pytest.fixture
def reinstalled(project, tmp_path):
    """The same, with a fresh copy of the code that a test may edit."""
    project.code = tmp_path / "code"
    for name in CODE:
        shutil.copytree(CHECKOUT / name, project.code / name, copy_function=shutil.copy)
    shutil.copy(CHECKOUT / "Snakefile", project.code)
    return project
