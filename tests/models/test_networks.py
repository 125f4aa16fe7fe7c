import copy

import pytest
import torch
from torch import nn

from sedlib.config.training import CrnnSizes, TagConditionedSizes
from sedlib.models.fbcrnn import Fbcrnn
from sedlib.models.front_end import valid
from sedlib.models.layers import Conv, NormReluPool
from sedlib.models.recurrent import BiGru
from sedlib.models.tag_conditioned import TagConditioned

SMALL = {"conv2d": (4, 6), "pool": (2, 3), "conv1d": (8,), "gru": 5, "classifier": 7}
SCORE_TYPES = ["tags", "span", "context_0.06", "context_0.22"]
FRAMES = torch.tensor([30, 17, 1])


def small(variant):
    torch.manual_seed(0)
    if variant == "fbcrnn":
        return Fbcrnn(16, 3, 0.02, CrnnSizes(**SMALL))
    return TagConditioned(variant, 16, 3, TagConditionedSizes(**SMALL, heads=2, head_size=4, dropout=0))


def batch(length=30):
    generator = torch.Generator().manual_seed(1)
    features = torch.randn(3, 30, 16, generator=generator) * valid(FRAMES, 30)[..., None]
    return nn.functional.pad(features, (0, 0, 0, length - 30)), FRAMES, torch.eye(3)


def logits(network, features, frames, tags):
    both = network(features, frames) if isinstance(network, Fbcrnn) else [network(features, frames, tags)]
    return torch.cat(both, 2)[valid(frames, features.shape[1])]


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def test_the_papers_parameter_counts():
    network = Fbcrnn(128, 10, 0.02, CrnnSizes())
    parts = [network.cnn2d, network.cnn1d, network.gru.forwards, network.backwards]
    assert [count(part) for part in parts] == [589_872, 1_968_384, 789_504, 68_874]
    assert count(network) == 4_275_012


def test_tags_join_every_part_of_the_papers_crnn():
    network = TagConditioned("crnn", 128, 10, TagConditionedSizes())
    cnn1d, gru, classifier = network.parts
    assert network.cnn2d.convs[0].in_channels == 11
    assert cnn1d.convs[0].in_channels == 2058
    assert gru.layers[0].forwards.input_size == 266
    assert classifier.hidden.in_features == 522


@torch.no_grad()
def test_each_branch_sees_exactly_twelve_frames_past_its_own():
    torch.manual_seed(0)
    network = Fbcrnn(128, 10, 0.02, CrnnSizes()).eval()
    features = torch.randn(1, 60, 128).repeat(2, 1, 1)
    features[1, 30] += 500
    forwards, backwards = (
        ((branch[0] - branch[1]).abs().amax(1) > 1e-6).nonzero()
        for branch in network(features, torch.tensor([60, 60]))
    )
    assert (forwards.min(), backwards.max()) == (18, 42)


@torch.no_grad()
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_windowed_detection_equals_running_each_window_alone(dtype):
    network, (features, frames, _) = small("fbcrnn").eval().to(dtype), batch()
    scores = network.predict(features.to(dtype), frames, None, SCORE_TYPES)
    for score_type, length in [("context_0.06", 3), ("context_0.22", 11)]:
        for clip, end in enumerate(frames):
            encoded = network.encode(features[clip, None, :end].to(dtype), end[None])[0]
            windows = nn.functional.pad(encoded, (0, 0, length // 2, length // 2)).unfold(0, length, 1)
            windows = windows.permute(2, 0, 1)
            ahead = network.forwards(network.gru.forwards(windows)[0][-1:], end[None])
            behind = network.backwards(network.gru.backwards(windows.flip(0))[0][-1:], end[None])
            torch.testing.assert_close(
                scores[score_type][clip, :end], (ahead.sigmoid() + behind.sigmoid())[0] / 2
            )


@torch.no_grad()
def test_tags_average_the_last_forward_and_the_first_backward_output():
    network, (features, frames, _) = small("fbcrnn").eval(), batch()
    forwards, backwards = network(features, frames)
    tags = network.predict(features, frames, None, ["tags"])["tags"]
    torch.testing.assert_close(tags[1, 0], (forwards[1, 16].sigmoid() + backwards[1, 0].sigmoid()) / 2)


@torch.no_grad()
@pytest.mark.parametrize("variant", ["fbcrnn", "cnn", "crnn", "ctnn"])
def test_padding_changes_no_score(variant):
    network = small(variant)
    torch.testing.assert_close(logits(network, *batch(30)), logits(network, *batch(47)), atol=1e-4, rtol=0)
    features, frames, tags = batch(47)
    padded = network.eval().predict(features, frames, tags, SCORE_TYPES)
    for score_type, alone in network.predict(features[1:2, :17], frames[1:2], tags[1:2], SCORE_TYPES).items():
        torch.testing.assert_close(padded[score_type][1:2, :17], alone)


@pytest.mark.parametrize("variant", ["fbcrnn", "cnn", "crnn", "ctnn"])
def test_the_cpu_kernels_give_the_outputs_and_gradients_of_plain_pytorch(variant):
    fast, (features, frames, tags) = small(variant), batch()
    plain, results = copy.deepcopy(fast).double(), []
    for network, x in [(fast, features), (plain, features.double())]:
        output = logits(network, x, frames, tags)
        gradients = torch.autograd.grad(output.sin().sum(), list(network.parameters()))
        results.append([value.double() for value in (output, *gradients, *network.buffers())])
    torch.testing.assert_close(*results, atol=3e-4, rtol=1e-3)


@pytest.mark.parametrize("pool", [1, 2, 3])
def test_the_norm_kernel_reads_and_rounds_bfloat16(pool):
    torch.manual_seed(0)
    x, weight = torch.randn(3, 30, 7, 20).bfloat16(), torch.randn(3, 30, 7 // pool, 20).bfloat16()
    results = []
    for given in x.clone().requires_grad_(), x.float().requires_grad_():
        y = NormReluPool(20, pool)(given, FRAMES)
        results.append([y.bfloat16(), torch.autograd.grad(y, given, weight.to(y.dtype))[0].bfloat16()])
    torch.testing.assert_close(*results)


def test_masked_norm_is_batch_norm_over_the_valid_frames():
    torch.manual_seed(0)
    x, mask = 5 + torch.randn(3, 30, 4, 6), valid(FRAMES, 30)
    expected = nn.BatchNorm1d(6)(x[mask].mT).relu().mT.unflatten(1, (2, 2)).amax(2)
    y = NormReluPool(6, pool=2)(x, FRAMES)
    torch.testing.assert_close(y[mask], expected)
    assert not y[~mask].any()


@torch.no_grad()
def test_the_bidirectional_gru_is_pytorchs_on_packed_clips():
    torch.manual_seed(0)
    ours, reference, x = BiGru(16, 5, 2), nn.GRU(16, 5, 2, bidirectional=True), 8 * batch()[0]
    for theirs, mine in zip(reference.parameters(), ours.parameters(), strict=True):
        theirs.copy_(mine)
    packed = reference(nn.utils.rnn.pack_padded_sequence(x, FRAMES, batch_first=True))[0]
    expected, mask = nn.utils.rnn.pad_packed_sequence(packed, batch_first=True)[0], valid(FRAMES, 30)
    torch.testing.assert_close(ours(x, FRAMES)[mask], expected[mask])


@pytest.mark.parametrize(("bands", "kernel"), [(7, (3, 3)), (1, (3, 3)), (1, (3, 1))])
def test_the_convolution_has_pytorchs_outputs_and_gradients(bands, kernel):
    torch.manual_seed(0)
    conv, x, results = Conv(5, 4, kernel), torch.randn(2, 9, bands, 5, requires_grad=True), []
    for y in conv(x), nn.Conv2d.forward(conv, x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1):
        results.append([y, *torch.autograd.grad(y.sin().sum(), [x, conv.weight, conv.bias])])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("variant", ["fbcrnn", "cnn", "crnn", "ctnn"])
def test_bfloat16_gives_the_outputs_and_gradients_of_float64_within_its_error(variant):
    fast, (features, frames, tags) = small(variant), batch()
    plain, results = copy.deepcopy(fast).double(), []
    for network, x in [(fast, features), (plain, features.double())]:
        with torch.autocast("cpu", torch.bfloat16, enabled=network is fast):
            output = logits(network, x, frames, tags)
        gradients = torch.autograd.grad(output.sigmoid().sum(), list(network.parameters()))
        results.append([output.flatten().double(), torch.cat([one.flatten().double() for one in gradients])])
    for ours, exact in zip(*results, strict=True):
        assert torch.cosine_similarity(ours, exact, 0) > 0.99
