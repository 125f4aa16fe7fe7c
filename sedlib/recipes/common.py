"""What all recipes read from the settings in the same way."""

from pathlib import Path

from sedlib.config.best import SpectralRecipe
from sedlib.config.settings import Config
from sedlib.config.training import Loop, Recipe


def loop_recipe(settings: Loop, kind: type[Recipe | SpectralRecipe] = Recipe) -> Recipe | SpectralRecipe:
    """The part of a system's settings that the training loop reads."""
    return kind(**{key: value for key, value in settings if key in kind.model_fields})


def numbered(members: int) -> tuple[str, ...]:
    return tuple(map(str, range(members)))


def embedding_seconds(config: Config, key: str) -> float | None:
    return config.encoder.hop_seconds if key in config.encoder.feeds else None


def encoder_notes(config: Config, key: str) -> tuple[str, ...]:
    note = f"Beyond the paper, its networks take the embeddings of {Path(config.encoder.name).name}."
    return (note,) if key in config.encoder.feeds else ()
