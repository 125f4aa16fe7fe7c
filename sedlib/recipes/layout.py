"""Where the workflow keeps things, relative to the project's folder. Names may be Snakemake wildcards."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
WORKFLOW = PACKAGE / "workflow" if (PACKAGE / "workflow").is_dir() else PACKAGE.parent
"""The folder of the Snakefile: inside the package when installed, else the checkout."""
SCRIPTS = WORKFLOW / "workflow_scripts"

STATE = Path(".sedlib")
"""What Snakemake must not delete."""
DIGESTS, MEMBER_CACHE, LOCKS = STATE / "digests.json", STATE / "members", STATE / "locks"
SNAPSHOTS = STATE / "snapshots"
RECORDS = ".snakemake/sedlib"
"""Is made anew when Snakemake's record of the settings is lost, so that no result passes for current."""
DEMO = Path("demo_data")
CLASSES = "results/data/classes.json"
FIRST_MODEL = "results/data/first_model.json"
PSEUDO_LABEL_QUALITY = "results/pseudo_labels/quality.tsv"
CNN14 = "results/pretrained/cnn14.safetensors"
STAGE_SCORES = "results/stages/scores.tsv"


def of_set(name: str, file: str) -> str:
    return f"results/data/{name}/{file}"


def true_labels(name: str) -> str:
    return of_set(name, "labels.tsv")


def given_labels(name: str) -> str:
    """As the user gave them, where a first model adds to them."""
    return of_set(name, "given_labels.tsv")


def audio(name: str, variant: str = "") -> str:
    """`variant` tells other audio settings from the project's own, here and below."""
    return of_set(name, f"audio{variant}.h5")


def features(front_end: str, name: str, variant: str = "") -> str:
    return f"results/features/{front_end}{variant}/{name}.h5"


def statistics(front_end: str, variant: str = "") -> str:
    return f"results/features/{front_end}{variant}/statistics.json"


def encoder(variant: str = "") -> str:
    return f"results/pretrained/encoder{variant}.safetensors"


def embeddings(name: str, variant: str = "") -> str:
    return f"results/embeddings{variant}/{name}.h5"


def member(stage: str, name: str) -> str:
    return f"results/models/{stage}/{name}.safetensors"


def curves(stage: str, name: str) -> str:
    return f"results/curves/{stage}/{name}"


def soft_labels(system: str, name: str) -> str:
    return of_system(system, f"{name}/soft_labels.h5")


def table(file: str) -> str:
    return f"results/tables/{file}"


def comparison(file: str) -> str:
    return f"results/comparison/{file}"


def variant(system: str, suffix: str) -> str:
    """The name of a system as an experiment or another seed makes it."""
    return f"variants/{system}{suffix}"


def recipe_name(name: str) -> str:
    """The name that its recipe gave a stage or system, of which `name` may be a variant."""
    return name.removeprefix("variants/").partition("@")[0]


def as_published(system: str) -> str:
    """The name of the same networks with the published, untuned decoding."""
    return f"{system}/as_published"


def of_system(system: str, file: str) -> str:
    return f"results/{system}/{file}"
