import pytest

from sedlib.config.labels import LabelOptions
from sedlib.data.labels import read_labels


@pytest.fixture
def save(tmp_path):
    def save(text, name="x.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text.replace(" / ", "\n") + "\n", encoding="utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def read(save):
    return lambda text, name="x.csv", **options: read_labels(
        save(text, name), options=LabelOptions(**options)
    )
