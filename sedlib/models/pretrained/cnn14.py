"""The official CNN14 checkpoint: fetching it, and reading it without running code."""

from pathlib import Path

import numpy as np
import pooch
import torch
from torch import Tensor

from sedlib.config.systems import CNN14_FEATURES, Cnn14Sizes
from sedlib.models.cnn14 import Cnn14
from sedlib.util.errors import InputError
from sedlib.util.progress import say

FILE = "Cnn14_16k_mAP=0.438.pth"
SHA256 = "e2ee543a27919542c2ea03eabaa70b24dcd4e6c8e05621de6b67a94e4c5058e6"
ADVICE = (
    f"Download {FILE} from https://zenodo.org/record/3987831 and set `cnn14: {{weights: PATH}}` "
    "in config.yaml, or train without pretraining by `cnn14: {weights: random}`."
)


def download(url: str, sha256: str = SHA256) -> Path:
    """Into the user's cache, which all projects share."""
    folder = Path(pooch.os_cache("sedlib"))
    if not (folder / FILE).exists():
        say(f"Downloading CNN14's weights (359 MB) from {url} to {folder}")
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", FILE, folder))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot get CNN14's weights from {url}: {error}\n{ADVICE}") from None


def read_checkpoint(path: Path) -> dict[str, Tensor]:
    """All weights but the output layer's, under the names that our networks give them."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file, but cnn14.weights names it.\n{ADVICE}")
    try:
        with torch.serialization.safe_globals(numpy_types()):
            content = torch.load(path, map_location="cpu", weights_only=True)
        given = dict(content.get("model", content))
    except Exception:  # a foreign file can fail in any way
        raise InputError(f"{path}: not a checkpoint of tensors and arrays alone.\n{ADVICE}") from None
    with torch.device("meta"):
        wanted = Cnn14(CNN14_FEATURES.bands, 1, Cnn14Sizes()).state_dict()
    weights = {}
    for name, like in wanted.items():
        if not name.startswith("output."):
            value = given.get(official := name.removeprefix("stem."))
            if not isinstance(value, Tensor) or value.shape != like.shape:
                raise InputError(
                    f"{path}: not CNN14: it lacks {official} of shape {list(like.shape)}.\n{ADVICE}"
                )
            weights[name] = value.float()
    return weights


def numpy_types() -> list:
    """The checkpoint also holds its sampler's arrays, pickled under NumPy 1's names."""
    makers = np.empty(0).__reduce__()[0], np.int64().__reduce__()[0]
    numbers = np.typecodes["AllInteger"] + np.typecodes["Float"] + "?"
    return [
        *(np.ndarray, np.dtype, *makers, *{type(np.dtype(code)) for code in numbers}),
        *((maker, f"numpy.core.multiarray.{maker.__name__}") for maker in makers),  # type: ignore[union-attr]
    ]
