from math import log

import pytest
import torch

from sedlib.config.training import Recipe
from sedlib.training.batch import Batch
from sedlib.training.objectives.forward_backward import ForwardBackward
from sedlib.training.objectives.frame_wise import FrameWise
from sedlib.training.optimiser import Optimiser, learning_rate
from sedlib.training.targets import ABSENT, PRESENT, TAGGED, UNKNOWN

FORWARDS, BACKWARDS = [0.1, 0.6, 0.7, 0.8, 0.5], [0.9, 0.5, 0.4, 0.3, 0.5]  # the fifth frame is padding
WEAK_LOSS = -(log(0.9) + log(0.6) + log(0.7) + log(0.8)) / 4
SILENCE_LOSS = -(log(0.1) + log(0.4) + log(0.3) + log(0.2)) / 4
FROM_1_TO_2 = -(log(0.9) + log(0.6) + log(0.7) + log(0.8) + log(0.9) + log(0.5) + log(0.4) + log(0.7)) / 8
FROM_0_TO_2 = FROM_1_TO_2 + (log(0.9) - log(0.1)) / 8


def logits(probabilities):
    return torch.tensor(probabilities).logit()[None, :, None]


def batch(labels):
    return Batch(None, torch.tensor([4]), torch.tensor([*labels, 0], dtype=torch.uint8)[None, :, None])


@pytest.mark.parametrize(
    ("labels", "strong_label_loss", "expected"),
    [
        ([ABSENT, ABSENT, ABSENT, ABSENT], True, SILENCE_LOSS),
        ([TAGGED, TAGGED, TAGGED, TAGGED], True, WEAK_LOSS),
        ([ABSENT, PRESENT, PRESENT, ABSENT], True, FROM_1_TO_2),
        ([ABSENT, PRESENT, PRESENT, ABSENT], False, WEAK_LOSS),
        ([PRESENT, ABSENT, PRESENT, ABSENT], True, FROM_0_TO_2),  # only the outer boundaries matter
        ([PRESENT, TAGGED, PRESENT, ABSENT], True, FROM_0_TO_2),  # a weak part between them leaves them known
        ([ABSENT, PRESENT, PRESENT, TAGGED], True, WEAK_LOSS),  # one beyond them does not
        ([ABSENT, PRESENT, PRESENT, UNKNOWN], True, WEAK_LOSS),
        ([ABSENT, UNKNOWN, ABSENT, ABSENT], True, -(log(0.9) + log(0.6) + log(0.7)) / 8),  # the silent ends
        ([UNKNOWN] * 4, False, 0),
    ],
)
def test_the_fbcrnn_losses_by_hand(labels, strong_label_loss, expected):
    objective = ForwardBackward(lambda *_: (logits(FORWARDS), logits(BACKWARDS)), strong_label_loss)
    assert objective(batch(labels)).item() == pytest.approx(expected)


def test_the_frame_loss_skips_unknown_frames_and_conditions_on_the_tags():
    given = []
    objective = FrameWise(lambda features, frames, tags, _: given.append(tags.item()) or logits(FORWARDS))
    assert objective(batch([ABSENT, PRESENT, TAGGED, ABSENT])).item() == pytest.approx(
        -(log(0.9) + log(0.6) + log(0.2)) / 4
    )
    assert objective(batch([TAGGED, TAGGED, TAGGED, TAGGED])).item() == 0
    objective(batch([ABSENT, ABSENT, ABSENT, ABSENT]))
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
