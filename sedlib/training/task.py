"""What one member is to learn, worked out from its stage's method and the data."""

from collections.abc import Callable

from pydantic import Field
from torch import nn

from sedlib.config.best import SpectralRecipe
from sedlib.config.method import Method
from sedlib.config.section import Section
from sedlib.config.training import Recipe
from sedlib.data.windows import window_length
from sedlib.models.network import EmbeddingShape, NetworkSpec
from sedlib.models.weights import DataSpec


class Task(Section):
    """What to train. All randomness derives from the seed, the name and the step."""

    name: str
    seed: int
    network_spec: NetworkSpec
    objective: str
    options: dict = {}
    recipe: Recipe | SpectralRecipe
    own_class: type[nn.Module] | None = Field(default=None, exclude=True)
    own_loss: Callable | None = Field(default=None, exclude=True)

    @property
    def has_own_code(self) -> bool:
        return bool(self.own_class or self.own_loss)

    @property
    def member(self) -> str:
        return self.name.rpartition("/")[2]

    def number(self, place: int) -> int:
        """The member's place in its stage, or its `place` in the pack if its name is no number."""
        return place if self.network_spec.variant else int(self.member)


def task_of(
    stage: str,
    member: str,
    seed: int,
    method: Method,
    data_spec: DataSpec,
    embedding_width: int = 0,
    windows: int = 0,
    own_class: type[nn.Module] | None = None,
    own_loss: Callable | None = None,
) -> Task:
    front_end = data_spec.front_end()
    recipe = method.recipe.model_copy(update={"steps": method.recipe.steps_for(windows)})
    span = round((method.embedding_seconds or 0) * front_end.rate / front_end.hop, 9)
    network_spec = NetworkSpec(
        architecture=method.architecture,
        variant=None if member.isdigit() else member,
        sizes=method.sizes,
        bands=front_end.bands,
        classes=len(data_spec.classes),
        hop_seconds=front_end.hop / front_end.rate,
        clip_frames=-(-window_length(data_spec.audio) // front_end.hop),
        embeddings=EmbeddingShape(width=embedding_width, span=span) if span else None,
    )
    return Task(
        name=f"{stage}/{member}",
        seed=seed,
        network_spec=network_spec,
        objective=method.objective,
        options=method.options,
        recipe=recipe,
        own_class=own_class,
        own_loss=own_loss,
    )
