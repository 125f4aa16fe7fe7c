from math import log

import pytest
import torch

from sedlib.config.training import Recipe
from sedlib.training.batch import Batch
from sedlib.training.objectives.forward_backward import ForwardBackward
from sedlib.training.objectives.frame_wise import FrameWise
from sedlib.training.optimiser import Optimiser, learning_rate

FORWARDS, BACKWARDS = [0.1, 0.6, 0.7, 0.8, 0.5], [0.9, 0.5, 0.4, 0.3, 0.5]  # the fifth frame is padding
TAGGED = -(log(0.9) + log(0.6) + log(0.7) + log(0.8)) / 4
ABSENT = -(log(0.1) + log(0.4) + log(0.3) + log(0.2)) / 4
FROM_1_TO_2 = -(log(0.9) + log(0.6) + log(0.7) + log(0.8) + log(0.9) + log(0.5) + log(0.4) + log(0.7)) / 8
FROM_0_TO_2 = FROM_1_TO_2 + (log(0.9) - log(0.1)) / 8


def logits(probabilities):
    return torch.tensor(probabilities).logit()[None, :, None]


def batch(labels):
    return Batch(None, torch.tensor([4]), torch.tensor([*labels, 0], dtype=torch.uint8)[None, :, None])


@pytest.mark.parametrize(
    ("labels", "strong_label_loss", "expected"),
    [
        ([0, 0, 0, 0], True, ABSENT),
        ([1, 1, 1, 1], True, TAGGED),
        ([0, 2, 2, 0], True, FROM_1_TO_2),
        ([0, 2, 2, 0], False, TAGGED),
        ([2, 0, 2, 0], True, FROM_0_TO_2),  # only the outer boundaries matter
        ([2, 1, 2, 0], True, FROM_0_TO_2),  # a weak part between them leaves them known
        ([0, 2, 2, 1], True, TAGGED),  # one beyond them does not
    ],
)
def test_the_fbcrnn_losses_by_hand(labels, strong_label_loss, expected):
    objective = ForwardBackward(lambda *_: (logits(FORWARDS), logits(BACKWARDS)), strong_label_loss)
    assert objective(batch(labels)).item() == pytest.approx(expected)


def test_the_frame_loss_skips_unknown_frames_and_conditions_on_the_tags():
    given = []
    objective = FrameWise(lambda features, frames, tags, _: given.append(tags.item()) or logits(FORWARDS))
    assert objective(batch([0, 2, 1, 0])).item() == pytest.approx(-(log(0.9) + log(0.6) + log(0.2)) / 4)
    assert objective(batch([1, 1, 1, 1])).item() == 0
    objective(batch([0, 0, 0, 0]))
    assert given == [True, True, False]


def test_the_papers_rate_schedule():
    rates = [learning_rate(Recipe(), step) for step in (0, 499, 999, 19_999, 20_000, 39_999)]
    assert rates == pytest.approx([5e-7, 2.5e-4, 5e-4, 5e-4, 1e-4, 1e-4])


def test_adam_is_pytorchs():
    ours, theirs = (torch.linspace(-1, 2, 5).requires_grad_() for _ in range(2))
    optimiser, reference = Optimiser([ours]), torch.optim.Adam([theirs], 0.1)
    optimiser.rate.fill_(0.1)
    for _ in range(5):
        optimiser.minimise(ours.sin().sum())
        reference.zero_grad()
        theirs.sin().sum().backward()
        reference.step()
    torch.testing.assert_close(ours, theirs)
