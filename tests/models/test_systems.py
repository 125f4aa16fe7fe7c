"""CNN14, the CBAM-T network and the baseline's CRNN."""

import copy
from itertools import pairwise

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from sedlib.models.cbam import CbamT
from sedlib.models.cnn14 import BandNorm
from sedlib.models.front_end import valid
from sedlib.models.fusion import Fusion
from sedlib.models.layers import Dropout, linear_softmax
from sedlib.models.network import EmbeddingShape, NetworkSpec

SMALL = {
    "cnn14": {"blocks": [3, 4, 5], "dropout": 0},
    "cbam": {"blocks": [3, 4], "residual": [5, 5], "gru": 4, "dropout": 0},
    "baseline": {"conv2d": [3, 4, 5], "gru": 4, "dropout": 0},
}
FRAMES = torch.tensor([70, 33, 1])


def build(architecture, sizes, bands=16, classes=3, frames=70, embeddings=None):
    torch.manual_seed(0)
    return NetworkSpec(
        architecture=architecture,
        sizes=sizes,
        bands=bands,
        classes=classes,
        hop_seconds=0.01,
        clip_frames=frames,
        embeddings=embeddings,
    ).build()


def features():
    return torch.randn(3, 70, 16, generator=torch.Generator().manual_seed(1)) * valid(FRAMES, 70)[..., None]


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def test_cnn14_has_the_official_number_of_parameters():
    with torch.device("meta"):
        assert count(build("cnn14", {}, bands=64, classes=527)) == 80_753_615


def test_the_baseline_has_the_official_layers_and_frames_of_64_ms():
    widths = [1, 16, 32, 64, 128, 128, 128, 128]
    convolutions = sum(9 * a * b + b + 2 * b + b * b + b for a, b in pairwise(widths))
    rest = count(nn.GRU(128, 128, 2, bidirectional=True)) + 2 * count(nn.Linear(256, 10))
    network = build("baseline", {}, bands=128, classes=10)
    assert (count(network), network.stride) == (convolutions + rest, 4)


@torch.no_grad()
def test_cnn14_computes_the_published_layers():
    network, x = build("cnn14", SMALL["cnn14"]), 20 * torch.randn(2, 32, 16) - 30
    for value in network.state_dict().values():
        value.add_(torch.rand_like(value) / 10)
    state = {name.removeprefix("stem."): value for name, value in network.state_dict().items()}

    def norm(x, name):
        parts = "running_mean", "running_var", "weight", "bias"
        return F.batch_norm(x, *(state[f"{name}.{part}"] for part in parts))

    y = norm(x[:, None].transpose(1, 3), "bn0").transpose(1, 3)
    for block in 1, 2, 3:
        for half in 1, 2:
            y = F.conv2d(y, state[f"conv_block{block}.conv{half}.weight"], padding=1)
            y = norm(y, f"conv_block{block}.bn{half}").relu()
        y = F.avg_pool2d(y, 2) if block < 3 else y.mean(3)
    expected = network.output(network.fc1(y.amax(2) + y.mean(2)).relu())
    torch.testing.assert_close(network.eval()(x, torch.tensor([32, 32])), expected)


def test_masked_values_come_out_of_the_first_norm_as_zero_and_leave_its_statistics_alone():
    x, visible = torch.tensor([[[1.0, 9], [3, 10], [99, 11]]]), torch.tensor([[[1, 1], [1, 0], [0, 1]]]) > 0
    torch.testing.assert_close(BandNorm(2)(x, visible), torch.tensor([[[-1.0, -1], [1, 0], [0, 1]]]))


@torch.no_grad()
def test_cbam_t_is_cbam_with_time_and_channels_swapped():
    torch.manual_seed(0)
    attention, x = CbamT(frames=32), torch.randn(2, 5, 32, 9)  # (clips, channels, frames, bands)

    def cbam(x):
        pooled = (pool(x, 1).flatten(1) for pool in (F.adaptive_avg_pool2d, F.adaptive_max_pool2d))
        x = x * sum(map(attention.mlp, pooled)).sigmoid()[..., None, None]
        planes = torch.cat([x.mean(1, keepdim=True), x.amax(1, keepdim=True)], 1)
        return x * F.conv2d(planes, attention.conv.weight.mT, attention.conv.bias, padding=3).sigmoid()

    expected = cbam(x.transpose(1, 2)).transpose(1, 2)
    torch.testing.assert_close(attention(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2), expected)
    assert attention.mlp[0].weight.shape == (2, 32)


def test_linear_softmax_by_hand():
    scores = torch.tensor([[[0.2, 0], [0.8, 0], [0, 0]]])
    assert linear_softmax(scores)[0].tolist() == pytest.approx([0.68, 0])


@torch.no_grad()
def test_only_system_3_multiplies_frame_scores_by_clip_scores():
    plain, scaled = (
        build("cbam", SMALL["cbam"] | {"scale_by_tags": scale}).eval().predict(features(), FRAMES, None, [])
        for scale in (False, True)
    )
    heard = plain["frames"][1, :9]
    torch.testing.assert_close(plain["tags"][1, 0], heard.square().sum(0) / heard.sum(0))
    torch.testing.assert_close(scaled["frames"], plain["frames"] * plain["tags"])


def test_dropout_keeps_its_share_and_the_mean_and_follows_pytorchs_seed():
    dropout, ones = Dropout(0.2), torch.ones(333, 301)
    first, again, other = (torch.manual_seed(seed) and dropout(ones) for seed in (0, 0, 1))
    assert first.unique().tolist() == [0, 1.25]
    assert first.mean() == pytest.approx(1, abs=0.005)
    assert torch.equal(first, again) and not torch.equal(first, other)


def test_a_frozen_stem_drops_out_in_training_only():
    stem = build("cbam", SMALL["cbam"] | {"frozen": True, "dropout": 0.2}).stem
    for training in True, False:
        first, second = (stem.train(training)(features(), FRAMES, None)[0] for _ in range(2))
        assert torch.equal(first, second) != training


@torch.no_grad()
@pytest.mark.parametrize("architecture", SMALL)
def test_padding_changes_no_score(architecture):
    network = build(architecture, SMALL[architecture], embeddings=EmbeddingShape(width=2, span=5.5))
    embeddings = torch.randn(3, 13, 2) * valid(torch.tensor([13, 6, 1]), 13)[..., None]
    network.predict(features(), FRAMES, None, [], embeddings)  # moves the norms' statistics
    padded = network.eval().predict(features(), FRAMES, None, [], embeddings)
    for score_type, alone in network.predict(
        features()[1:2, :33], FRAMES[1:2], None, [], embeddings[1:2, :6]
    ).items():
        assert alone.shape[1] == (1 if score_type == "tags" else 9)
        torch.testing.assert_close(padded[score_type][1:2, :9], alone)


@pytest.mark.parametrize("architecture", SMALL)
def test_the_cpu_kernels_give_the_outputs_and_gradients_of_plain_pytorch(architecture):
    fast, results = build(architecture, SMALL[architecture]), []
    for network, x in [(copy.deepcopy(fast).double(), features().double()), (fast, features())]:
        tags = network.predict(x, FRAMES, None, [])["tags"]
        results.append(
            [value.double() for value in (tags, *torch.autograd.grad(tags.sum(), [*network.parameters()]))]
        )
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)


@torch.no_grad()
def test_each_frame_takes_the_embedding_at_its_centre():
    fusion = Fusion(1, EmbeddingShape(width=1, span=5), stride=4).eval()
    nn.init.ones_(fusion.project.weight), nn.init.zeros_(fusion.project.bias)
    fused = fusion(torch.full((1, 5, 1), 10.0), torch.tensor([5]), torch.arange(1.0, 5)[None, :, None])
    assert fused.flatten().tolist() == pytest.approx(
        [11, 12, 13, 13, 14], abs=1e-3
    )  # centres 2, 6, 10, 14, 18
