import os
from pathlib import Path

import pytest
from projects import Project


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo after an uninterrupted run. SEDLIB_DEMO_PROJECT keeps it from one check to the next."""
    folder = Path(os.environ.get("SEDLIB_DEMO_PROJECT") or tmp_path_factory.mktemp("demo"))
    project = Project(folder).configure({"preset": "demo"})
    project.run()
    return project
