"""The receiving end of a rule: a script's `main` gets the rule's settings and files as typed arguments."""

import inspect
import json
import os
import sys
from collections.abc import Callable

from pydantic import validate_call

from sedlib.config.classes import Classes
from sedlib.config.data import DataSettings
from sedlib.util.errors import without_traceback
from sedlib.util.memory import tune_memory

DATA_VARIABLE, CLASSES_VARIABLE = "SEDLIB_DATA", "SEDLIB_CLASSES"


def run(main: Callable[..., None]) -> None:
    """Each command-line argument is a JSON object. `main` takes from them the keys that it names."""
    given = {key: value for argument in sys.argv[1:] for key, value in json.loads(argument).items()}
    wanted = inspect.signature(main).parameters
    tune_memory()
    with without_traceback():
        validate_call(main)(**{key: value for key, value in given.items() if key in wanted})


def data_settings() -> DataSettings:
    """Where the data lies. That is no parameter of a rule, so that moving it reruns nothing."""
    return DataSettings.model_validate_json(os.environ[DATA_VARIABLE])


def chosen_classes() -> Classes | None:
    return json.loads(os.environ.get(CLASSES_VARIABLE, "null"))
