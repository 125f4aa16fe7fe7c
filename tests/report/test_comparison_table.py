"""The figures and the table of results/comparison."""

import math

import pytest

from sedlib.metrics.seeds import OverSeeds
from sedlib.recipes.comparison import Row
from sedlib.report.comparison import ScoredComparison


def scored(**values):
    rows = [Row(name, tuple(f"{name}{seed}" for seed in range(len(one)))) for name, one in values.items()]
    entries = {
        f"{name}{seed}": {"tag_f1": value} for name, one in values.items() for seed, value in enumerate(one)
    }
    return ScoredComparison(rows, range(len(rows[0].systems)), "validation", entries)


def test_the_test_is_paired_and_two_sided():
    """Differences of .01, .02 and .03 give t = 2√3, and with two degrees of freedom p = 1 - t / √(2 + t²)."""
    result = OverSeeds([0.21, 0.52, 0.83], [0.2, 0.5, 0.8])
    assert (result.mean, result.deviation, result.difference) == pytest.approx((0.52, 0.31, 0.02))
    assert result.p_value == pytest.approx(1 - math.sqrt(12 / 14))


def test_the_table_has_the_metrics_that_were_scored():
    comparison = scored(base=[0.2, 0.5, 0.8], other=[0.21, 0.52, 0.83])
    assert comparison.markdown().splitlines()[2:7] == [
        "| Metric | Experiment |  Mean |    SD | Difference |     p |",
        "| ------ | ---------- | ----: | ----: | ---------: | ----: |",
        "| tag F1 | base       | 0.500 | 0.300 |            |       |",
        "| tag F1 | other      | 0.520 | 0.310 |     +0.020 | 0.074 |",
        "",
    ]
    assert "No p-value" not in comparison.markdown()
    assert comparison.csv().splitlines()[1:] == [
        "tag_f1,base,3,0.5,0.3,,",
        "tag_f1,other,3,0.52,0.31,0.02,0.0741799",
    ]


@pytest.mark.parametrize(
    ("base", "other", "why"),
    [
        ([0.2], [0.9], "needs at least 3 seeds"),
        ([0.2, 0.3], [0.9, 0.99], "needs at least 3 seeds"),
        ([0.2, 0.3, 0.4], [0.2, 0.3, 0.4], "all seeds give the same difference"),
        ([0.2, 0.3, 0.4], [0.3, 0.4, 0.5], "all seeds give the same difference"),
    ],
)
def test_a_missing_p_value_is_explained(base, other, why):
    comparison = scored(base=base, other=other)
    assert comparison.scores["tag_f1"]["other"].p_value is None
    assert why in comparison.markdown()


def test_recall_is_compared_where_the_labels_allow_no_f1():
    entry = {"psds1": None, "collar_f1": None, "collar_recall": 0.75, "tag_f1": 0.5, "tag_recall": 0.25}
    comparison = ScoredComparison([Row("base", ("base0",))], [0], "validation", {"base0": entry})
    assert comparison.csv().splitlines()[1:] == ["tag_f1,base,1,0.5,,,", "collar_recall,base,1,0.75,,,"]
    assert "Recall stands in for F1" in comparison.markdown()
