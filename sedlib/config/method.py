"""How a stage trains, as the plan hands it to a job."""

from pathlib import Path

from sedlib.config.best import OwnChoice, SpectralRecipe
from sedlib.config.data import Kind
from sedlib.config.section import Section
from sedlib.config.training import Recipe

OWN = "own"
"""The architecture of a network that the user wrote."""


class Share(Section):
    """A set's part in a training."""

    repeats: float
    quota: int
    pseudo: bool
    kind: Kind = "strong"
    needs_teacher: bool = False
    """Whether its labels may leave something open, which a teacher fills in."""


class Method(Section):
    """How a stage trains each of its members. It holds nothing that leaves the weights unchanged."""

    architecture: str
    sizes: dict
    objective: str
    options: dict = {}
    recipe: Recipe | SpectralRecipe
    shares: dict[str, Share]
    """By set."""
    embedding_seconds: float | None = None
    """The time that an embedding covers, if the network takes any."""
    own_network: OwnChoice | None = None
    own_loss: OwnChoice | None = None
    code: Path | None = None
    """The file that defines those two, if there is either."""

    @property
    def modules(self) -> list[str]:
        """The code that is loaded by name."""
        return [f"sedlib.models.{self.architecture}", f"sedlib.training.objectives.{self.objective}"]
