import base64
import io
import json
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
import soundfile
from safetensors.numpy import save_file

from sedlib.config.audio import AudioSettings, FeatureSettings
from sedlib.data.corpus.findings import Findings
from sedlib.data.labels import write_labels
from sedlib.data.records import Clip, Event
from sedlib.data.scores import Scores, save_scores
from sedlib.data.stores import write_audio
from sedlib.decoding.choices import Choice, Median, Sebb, Tuning
from sedlib.decoding.decode import threshold
from sedlib.metrics.evaluation import Evaluation, SystemOutput
from sedlib.report import charts
from sedlib.report.page import Report
from sedlib.report.sets import ScoredSet, UsedSet
from sedlib.report.training import Round, read_stages

MARKUP, FORMULA, JAPANESE = CLASSES = '<script>alert("x")</script>', r"_$\frac$", "ウグイス"
RECORDING = "<b>dawn & dusk.wav"


class Page(HTMLParser):
    """The tags, links, words and table rows that a browser would see."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.words, self.rows = set(), [], [], []
        self.feed(html)
        self.text = " ".join("".join(self.words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]
        if tag == "tr":
            self.row_start = len(self.words)
        if tag in ("td", "th"):
            self.words.append(" ")

    def handle_endtag(self, tag):
        if tag == "tr":
            self.rows.append(" ".join("".join(self.words[self.row_start :]).split()))

    def handle_data(self, data):
        self.words.append(data)

    def sounds(self):
        encoded = (link.split(",")[1] for link in self.links if link.startswith("data:audio/"))
        return [soundfile.read(io.BytesIO(base64.b64decode(one))) for one in encoded]


def tuning_of(classes, value, criteria=("collar_f1", "psds1", "psds2")):
    choice = Choice(
        score_type="context_0.4", filter=Median(seconds=0.3), mask="hard", threshold=0.45, value=value
    )
    boxed = Choice(score_type="frames", filter=Sebb(seconds=0.4, ratio=1.5), mask="soft", value=value)
    return Tuning(
        hop_seconds=0.1,
        tag_thresholds=dict.fromkeys(classes, 0.25),
        tag_f1=dict.fromkeys(classes, 0.9),
        choices={one: dict.fromkeys(classes, boxed if one == "psds1" else choice) for one in criteria},
    )


def report_of(folder, classes, truth, rate=8000, timed=True):
    """A 6 s recording with a tone from 4 to 5 s. The first class is detected from 1 to 2 s, and only then."""
    settings, times = AudioSettings(sample_rate=rate, clip_seconds=2), np.arange(6 * rate) / rate
    tone = np.sin(2 * np.pi * rate / 8 * times) * ((times >= 4) & (times < 5))
    write_audio(folder / "audio.h5", {RECORDING: [tone.astype(np.float32)]}, settings)
    values = np.zeros((len(classes), 60), np.float32)
    values[0, 10:20] = 0.8
    scores = Scores.on_grid(classes, {RECORDING: values}, 0.1, {RECORDING: 6})
    detected, stored = threshold(scores, dict.fromkeys(classes, 0.45)), {"psds1": scores, "psds2": scores}
    save_scores(folder / "scores.h5", stored)
    write_labels(folder / "labels.tsv", {RECORDING: truth})
    write_labels(folder / "events.tsv", detected, scored=True)
    output = (
        SystemOutput(stored, events=detected)
        if timed
        else SystemOutput(tags={RECORDING: detected[RECORDING].tags})
    )
    metrics = Evaluation({RECORDING: truth}, scores.durations, classes).summary(output, resamples=2)
    history = [{"step": step, "loss": 1 / step, "validation": 0.5, "seconds": 45 * step} for step in (1, 2)]
    (folder / "first").mkdir()
    members = [folder / "first" / f"{number}.safetensors" for number in range(2)]
    for member in members:
        save_file({}, member, {"about": json.dumps({"history": history})})
    files = (folder / name for name in ("labels.tsv", "events.tsv", "scores.h5", "audio.h5"))
    findings = Findings(
        [], ["a.tsv:3: <i>owl is merged"], {"recordings": 1, "missing": 7, "merged": 5, "clipped": 3}
    )
    return Report(
        system="final",
        preset="laptop",
        seed=0,
        notes=["A <note>."],
        audio=settings,
        features=FeatureSettings(),
        networks=2,
        taggers=0,
        tuning=tuning_of(classes, 0.5) if timed else tuning_of(classes, None, ["collar_f1"]),
        tunes_on="held",
        used=[UsedSet("held", "validation", "strong" if timed else "weak", 6, findings)],
        scored=[ScoredSet("held", metrics, *files)],
        rounds=[],
        stages=read_stages(members),
    )


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    truth = Clip((Event(1, 2, MARKUP), Event(3, 3.5, "stranger"), Event(4, 5, FORMULA)))
    report = report_of(tmp_path_factory.mktemp("report"), CLASSES, truth)
    report.scored[0].metrics["intervals"]["collar_f1"] = [0.25, 0.75]
    report.scored[0].metrics["psds_eval"] = {"psds1_50": 0.123}
    rounds = [
        (Round(name="stages/first", networks=1, pseudo_labels=False), tuning_of(CLASSES, 0.4)),
        (Round(name="stages/second", networks=4, pseudo_labels=True), tuning_of(CLASSES, 0.3)),
        (Round(name="final", networks=2, pseudo_labels=True), report.tuning),
    ]
    return replace(report, rounds=rounds)


@pytest.fixture(scope="module")
def page(report):
    return Page(report.html())


def test_scores_and_tuned_choices(page):
    assert "Collar F1 0.500 0.250 to 0.750" in page.rows
    assert "PSDS1, 50 thresholds 0.000 psds_eval: 0.123" in page.rows
    decoding = "context 0.4 s, median 0.3 s, masked"
    tuned = f"0.250 0.450 {decoding}"
    assert f"{JAPANESE} {decoding} cSEBB 0.4 s, ratio 1.5, weighted {decoding}" in page.rows
    assert f"{MARKUP} 1{' 1.000' * 6} {tuned}" in page.rows
    # Constant scores find the event by PSDS2's loose rule, at the lowest threshold.
    assert f"{FORMULA} 1{' 0.000' * 4} 1.000 0.000 {tuned}" in page.rows
    assert f"{JAPANESE} 0" + " \N{EN DASH}" * 6 + f" {tuned}" in page.rows


def test_each_round_is_compared_with_the_first(page):
    assert "first true 1 0.400 0.400 0.400 0.900" in page.rows
    assert "second true and pseudo 4" + " 0.300 -0.100" * 3 + " 0.900 +0.000" in page.rows
    assert "final true and pseudo 2" + " 0.500 +0.100" * 3 + " 0.900 +0.000" in page.rows


def test_the_page_states_its_data_and_caveats(page):
    assert "held validation strong 1 6 s 7 5 3 1" in page.rows
    for statement in (
        "Preset laptop",
        "A <note>.",
        "3.0 min, summed over the 2 networks",
        f"numpy {np.__version__}",
        "unknown to the system and not scored: stranger.",
        f"left out of its averages: {JAPANESE}.",
        "the set has only 1 clip, and 10 are needed.",
        "a.tsv:3: <i>owl is merged",
        "expect lower scores on new recordings",
    ):
        assert statement in page.text


def test_names_stay_text_and_nothing_is_fetched(page):
    assert f"{FORMULA} not detected {RECORDING}, 4.00 to 5.00 s" in page.text
    assert not page.tags & {"script", "note"}
    assert all(link.startswith(("data:", "#")) for link in page.links)


def test_the_miss_plays_its_own_audio(page):
    [(sound, rate)] = page.sounds()
    loud = np.flatnonzero(np.abs(sound) > 0.3) / rate
    assert (loud[0], loud[-1], len(sound) / rate) == pytest.approx((0.5, 1.5, 2), abs=0.05)


def test_an_eval_set_is_featured_unless_only_validation_has_times(report):
    [held], [used] = report.scored, report.used
    both = replace(report, used=[used, replace(used, name="test", role="eval")])
    assert replace(both, scored=[held, replace(held, name="test")]).featured.name == "test"
    assert replace(both, scored=[held, replace(held, name="test", metrics={})]).featured.name == "held"


def test_one_ultrasonic_class_with_weak_labels(tmp_path):
    page = Page(report_of(tmp_path, ["bat"], Clip(untimed=frozenset({"moth"})), 96_000, timed=False).html())
    assert not any(word in page.text for word in ("PSD", "Collar", "Gain"))
    assert "1 class ·" in page.text
    assert f"bat not labelled here, score 0.80 {RECORDING}, 1.00 to 2.00 s · other labels: moth" in page.text
    assert "3 times slower and lower" in page.text
    [(sound, rate)] = page.sounds()
    assert len(sound) / rate == pytest.approx(6, abs=0.1)


def test_the_report_needs_no_torch():
    check = "import sys, sedlib.report.page; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_detection_in_a_not_known_stretch_is_no_mistake(tmp_path, monkeypatch):
    drawn, draw = [], charts.excerpt_chart
    monkeypatch.setattr(charts, "excerpt_chart", lambda *given: drawn.append(given[-1]) or draw(*given))
    report = report_of(tmp_path, ["owl"], Clip((Event(4, 5, "owl"),), unknown=(Event(0, 3.75, "owl"),)))
    (tmp_path / "clips.tsv").write_text(f"filename\tduration\n{RECORDING}\t6\n")
    (tmp_path / "findings.json").write_text('{"counts": {"recordings": 1}}')
    files = (tmp_path / name for name in ("clips.tsv", "findings.json", "labels.tsv"))
    page = Page(replace(report, used=[UsedSet.read("held", "validation", "strong", ["owl"], *files)]).html())
    assert "Misses 1 in all" in page.text
    assert "False alarms none" in page.text
    assert drawn == [[(0, 3.75)]]
    assert "On held: 62.5 % of the time is not known" in page.text
    assert "held validation strong 1 6 s 62.5 % 0 0 0 0" in page.rows


@pytest.mark.parametrize("timed", [True, False])
def test_without_negatives_the_page_leads_with_recall(tmp_path, timed):
    truth = Clip((Event(4, 5, "wren"),), unknown=(Event.throughout(),))
    page = Page(report_of(tmp_path, ["owl", "wren"], truth, timed=timed).html())
    assert "Tag recall 0.000 marked classes found" in page.text
    assert "Tag F1 \N{EN DASH}" in page.rows
    assert "Such a class has a recall, but no precision" in page.text
    assert "False alarms none" in page.text
    assert "PSD-ROC" not in page.text
