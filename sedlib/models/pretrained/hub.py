"""Which state of a model on Hugging Face an encoder comes from. Planning uses this, so it loads no torch."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path

from safetensors import SafetensorError, safe_open

from sedlib.config.section import Section

TIMEOUT_SECONDS = 10


class Origin(Section):
    name: str
    revision: str
    """As the settings give it: a branch, a tag or a commit."""
    commit: str | None = None
    """What that stood for, if the hub could be asked."""


def find_origin(name: str, revision: str, stored: Path, ask: bool = True) -> Origin:
    """As the hub has it now. Without an answer, the `stored` encoder stays current if it is of this model."""
    if ask and (commit := _commit_on_hub(name, revision)):
        return Origin(name=name, revision=revision, commit=commit)
    with suppress(OSError, SafetensorError, LookupError, TypeError, ValueError):
        with safe_open(stored, "numpy") as file:
            origin = Origin(**json.loads(file.metadata()["about"])["sizes"]["origin"])
        if (origin.name, origin.revision) == (name, revision):
            return origin
    return Origin(name=name, revision=revision)


@cache
def _commit_on_hub(name: str, revision: str) -> str | None:
    try:
        import huggingface_hub

        return huggingface_hub.model_info(name, revision=revision, timeout=TIMEOUT_SECONDS).sha
    except Exception:  # its versions use different HTTP libraries; a job that needs the hub names the cause
        return None
