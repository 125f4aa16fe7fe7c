import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def test_data():
    """The folder of outside data (DESED's tables), which is not part of the repository."""
    if "SEDLIB_TEST_DATA" not in os.environ:
        pytest.skip("SEDLIB_TEST_DATA is not set")
    return Path(os.environ["SEDLIB_TEST_DATA"]).resolve()
