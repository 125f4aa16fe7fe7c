import pytest
import torch

from sedlib.models.front_end import valid
from sedlib.models.network import NetworkSpec

FRAMES = torch.tensor([30, 17, 1])


def build(bands=15, **sizes):
    torch.manual_seed(0)
    sizes = {"conv2d": [4, 6, 6], "projection": 8, "gru": 4, "dropout": 0} | sizes
    return NetworkSpec(architecture="bicrnn", sizes=sizes, bands=bands, classes=3, hop_seconds=0.02).build()


@torch.no_grad()
@pytest.mark.parametrize("patch", [(1, 1), (2, 2), (3, 4)])
def test_padding_changes_no_score(patch):
    network = build(patch=patch).eval()
    features = torch.randn(3, 47, 15) * valid(FRAMES, 47)[..., None]
    padded = network.predict(features, FRAMES, None, [])
    for clip, end in enumerate(FRAMES):
        alone = network.predict(features[clip, None, :end], end[None], None, [])
        assert alone["frames"].shape == (1, -(-end // patch[0]), 3)
        for score_type, scores in alone.items():
            torch.testing.assert_close(padded[score_type][clip, None, : scores.shape[1]], scores)


def test_a_patch_holds_its_frames_and_bands_as_they_are_and_less_their_mean():
    features = torch.tensor([[1.0, 2], [3, 8], [2, 2], [0, 0]])[None]
    patches = build(bands=2).patches(features, torch.tensor([3]))
    assert patches[0, :, 0].tolist() == [[1, 2, 3, 8, -1, -2, 1, 4], [2, 2, 0, 0, 0, -2, 0, 0]]
