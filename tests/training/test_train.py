"""The way of a notebook: from recordings to a saved detector, with own networks and losses."""

import gc
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import onnxruntime
import pytest
import safetensors.torch
import soundfile
import torch
import torch.nn.functional as F
from projects import CLIPS
from torch import nn

import sedlib
from sedlib import Detector, InputError
from sedlib.config.data import DemoSettings
from sedlib.data.synthesis.demo import write_demo
from sedlib.inference.export.onnx_file import save_onnx
from sedlib.models.network import EmbeddingShape, NetworkSpec
from sedlib.models.weights import TrainedMember
from sedlib.training.batch import Batch
from sedlib.training.objectives.own_loss import OwnLoss
from sedlib.training.objectives.soft_frames import SoftFrames
from sedlib.training.targets import ABSENT, PRESENT, TAGGED
from sedlib.util.own_code import CodeFile

SOURCE = """\
import torch
from torch import nn


class Net(nn.Module):
    stride = 3

    def __init__(self, bands, classes, width=4):
        super().__init__()
        self.first = nn.Conv1d(bands, width, 3, stride=3)
        self.gru = nn.GRU(width, width // 2, batch_first=True, bidirectional=True)
        self.one, self.twin, self.unused = (nn.Linear(width, width) for _ in range(3))
        self.twin.weight = self.one.weight
        self.scale = torch.full((width,), 2.0)
        self.norm, self.output = nn.BatchNorm1d(width), nn.Linear(width, classes)

    def forward(self, features):
        x = self.gru(self.norm(self.first(features.mT)).mT)[0]
        return self.output(self.twin(self.one(x * self.scale)))


def squared(logits, targets, power=2):
    return (logits.sigmoid() - targets).abs() ** power
"""
SHORT = {"steps": 4, "validations": 2, "batch_size": 4}
pytestmark = pytest.mark.filterwarnings("error:.*has changed since")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    write_demo(folder / "data", DemoSettings(clips=CLIPS))
    (folder / "ideas.py").write_text(SOURCE)
    return folder


@pytest.fixture(scope="module")
def project(folder):
    return sedlib.Project.prepare(folder / "data", "demo", best=SHORT, tuning={"csebb": False})


@pytest.fixture(scope="module")
def recording(folder):
    return min(path for path in (folder / "data/audio/eval").rglob("*") if path.is_file())


@pytest.fixture(scope="module")
def detector(project, folder):
    code = CodeFile(folder / "ideas.py")
    network, loss = code.load("Net", {"width": 6}), code.load("squared", {"power": 3})
    detector = project.tune(sedlib.train(network, project.sets, project.settings(), loss=loss, members=2))
    detector.save(folder / "own.sed")
    return detector


class Line(nn.Module):
    def __init__(self, bands, classes):
        super().__init__()
        self.dropout, self.output = nn.Dropout(), nn.Linear(bands, classes)

    def forward(self, features):
        return self.output(self.dropout(features))


def cross_entropy(logits, targets):
    return F.binary_cross_entropy_with_logits(logits, targets, reduction="none")


def same(first, second):
    return all(torch.equal(value, second.weights[name]) for name, value in first.weights.items())


def test_an_own_network_learns(project):
    settings = project.settings(steps=60, batch_size=8, validations=6, learning_rate=0.05)
    (member,) = sedlib.train(Line, project.sets, settings)
    assert member.history[-1].loss < 0.8 * member.history[0].loss


def test_a_saved_detector_gives_the_same_with_its_code(detector, folder, recording, project):
    loaded = Detector.load(folder / "own.sed", code=folder / "ideas.py")
    scores = loaded.scores(recording)
    assert scores.values.shape == (34, 5) and scores.times[1] == pytest.approx(0.12)
    np.testing.assert_array_equal(scores.values, detector.scores(recording).values)
    assert loaded.embeddings(recording).shape == (34, 12)
    assert project.evaluate(loaded, "eval") == project.evaluate(detector, "eval")


def test_a_short_clip_scores_the_same_alone_and_beside_a_longer_one(detector, recording):
    samples, rate = soundfile.read(recording)
    together = detector.scores([samples[:1000], samples], rate)["0"]
    np.testing.assert_allclose(together.values, detector.scores(samples[:1000], rate).values, atol=1e-6)


def test_without_its_code_a_detector_says_so(detector, folder):
    with pytest.raises(InputError, match=r"network Net is not part of sedlib.*--code FILE") as caught:
        Detector.load(folder / "own.sed")
    assert "damaged" not in str(caught.value)
    assert b"ideas" not in (folder / "own.sed").read_bytes()


def test_changed_code_is_noticed(detector, folder, tmp_path):
    def load(old, new):
        (tmp_path / "moved.py").write_text(SOURCE.replace(old, new))
        return Detector.load(folder / "own.sed", code=tmp_path / "moved.py")

    load("power=2", "power=4  # of the loss alone\n")
    with pytest.warns(match="the code of Net has changed since the training"):
        load("2.0", "3.0")
    with pytest.warns(match="has changed"), pytest.raises(InputError, match="does not fit the code given"):
        load("self.norm", "self.renamed")
    with pytest.raises(InputError, match="defines no class or function 'Net'; it has Another, squared"):
        load("class Net", "class Another")


@pytest.mark.parametrize(
    ("name", "message"),
    [("torch", "defines no class"), ("squared", "must be a subclass"), ("torch.nn.Linear", "damaged")],
)
def test_a_detector_file_chooses_only_among_the_networks_of_the_named_file(detector, folder, name, message):
    with safetensors.safe_open(folder / "own.sed", "pt") as file:
        header = file.metadata()
    header["about"] = header["about"].replace('"Net"', json.dumps(name))
    safetensors.torch.save_file(safetensors.torch.load_file(folder / "own.sed"), folder / "other.sed", header)
    with pytest.raises(InputError, match=message):
        Detector.load(folder / "other.sed", code=folder / "ideas.py")


def test_an_own_loss_alone_needs_no_code(project, tmp_path, recording):
    detector = project.tune(sedlib.train("bicrnn", project.sets, project.settings(), loss=cross_entropy))
    detector.save(tmp_path / "stock.sed")
    assert Detector.load(tmp_path / "stock.sed")(recording) == detector(recording)


def test_a_class_of_a_notebook_loads_by_itself(project, tmp_path, recording):
    cell = {"__name__": "no_such_module"}
    exec(SOURCE, cell)
    detector = project.tune(sedlib.train(cell["Net"], project.sets, project.settings()))
    detector.save(tmp_path / "cell.sed")
    assert Detector.load(tmp_path / "cell.sed", code=cell["Net"])(recording) == detector(recording)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_an_own_network_can_be_exported(project, tmp_path, recording):
    detector = project.tune(sedlib.train(Line, project.sets, project.settings()))
    save_onnx(tmp_path / "own.onnx", detector)
    samples, rate = soundfile.read(recording, dtype="float32")
    for clip in samples, samples[:9000]:
        frames, _ = onnxruntime.InferenceSession(tmp_path / "own.onnx").run(None, {"audio": clip[None]})
        np.testing.assert_allclose(frames[0], detector.scores(clip, rate).values, atol=5e-3)


def test_training_in_threads_gives_the_same_and_changes_nothing_around_it(project, tmp_path, monkeypatch):
    def state():
        switches = torch.backends.cudnn.benchmark, torch.is_grad_enabled(), torch.get_num_threads()
        handlers = signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)
        return torch.get_rng_state().tolist(), switches, handlers, dict(os.environ), gc.get_threshold()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    train = partial(sedlib.train, "bicrnn", project.sets, project.settings())
    with torch.no_grad():
        before = state()
        (alone,) = train()
        project.tune([alone])
        assert state() == before and not list(tmp_path.iterdir())
    with ThreadPoolExecutor(2) as pool:
        (first,), (other,) = pool.map(lambda seed: train(seed=seed), [0, 1])
    assert same(alone, first) and not same(alone, other)


def test_a_training_goes_on_from_given_weights(project):
    (start,) = sedlib.train(Line, project.sets, project.settings())
    settings = project.settings(learning_rate=1e-30)
    assert same(start, *sedlib.train(Line, project.sets, settings, seed=1, start_from=[start.weights]))


def test_the_cross_entropy_as_an_own_loss_is_the_stock_one():
    """With unknown labels, padding, and frames that straddle both."""
    torch.manual_seed(0)
    sizes = {"name": "Net"}
    spec = NetworkSpec(architecture="own", sizes=sizes, bands=4, classes=2, hop_seconds=1, clip_frames=20)
    network = spec.build(CodeFile("ideas.py", SOURCE.encode()).load("Net").func)
    labels = torch.tensor([ABSENT, TAGGED, PRESENT], dtype=torch.uint8)[torch.randint(3, (2, 20, 2))]
    batch = Batch(torch.randn(2, 20, 4), torch.tensor([20, 11]), labels)
    stock, own = (SoftFrames(network, 5, own_loss=loss)(batch) for loss in (None, OwnLoss(cross_entropy)))
    assert own.item() == pytest.approx(stock.item(), rel=1e-5)


def test_a_loss_of_one_number_gets_no_weight_on_padding():
    def total(logits, targets, weights):
        return weights.sum()

    ones = torch.ones(2, 5, 3)
    assert OwnLoss(total)(ones, ones, 2 * ones, torch.tensor([5, 1])) == 2 * 3 * (5 + 1)


def test_an_own_network_gets_an_embedding_for_each_frame():
    class Fed(Line):
        def __init__(self, bands, classes, embedding_width):
            super().__init__(bands, classes)

        def forward(self, features, frames, embeddings):
            return embeddings * frames[:, None, None]

    shape = EmbeddingShape(width=1, span=2)
    spec = NetworkSpec(
        architecture="own",
        sizes={"name": "Fed"},
        bands=4,
        classes=1,
        hop_seconds=1,
        clip_frames=8,
        embeddings=shape,
    )
    logits = spec.build(Fed)(torch.zeros(1, 5, 4), torch.tensor([5]), torch.tensor([[[1.0], [2], [3]]]))
    assert logits.flatten().tolist() == [5, 5, 10, 10, 15]
    with pytest.raises(InputError, match="must take `embedding_width`"):
        spec.build(Line)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("nn.Conv1d(bands", "nn.Conv1d(band", "line 10, in __init__: NameError"),
        ("features.mT", "features", "line 18, in forward: RuntimeError: Given groups=1"),
        ("stride = 3\n", "stride = 1\n", r"line 8, Net: forward gave \(2, 33, 5\).*\(2, 100, 5\).*`stride`"),
        ("stride = 3\n", "stride = 0.5\n", "line 8, Net: stride must be a whole number"),
        ("bands, classes,", "bands,", "line 8, Net: TypeError.*unexpected keyword argument 'classes'"),
        ("self.scale)))", "self.scale))), x", "line 8, Net: forward gave a tuple"),
        ("self.scale)))", "self.scale))).sigmoid().mul_(2)", "line 8, Net: RuntimeError.*inplace operation"),
        ("nn.Linear(width, classes)", "nn.LazyLinear(classes)", "line 8, Net: lazy layers"),
        ("** power", "** powr", "line 23, in squared: NameError"),
        ("** power", ".mean()", 'line 22, squared: it gave one number.*reduction="none"'),
        ("logits.sigmoid()", "logits.detach()", "line 22, squared: RuntimeError.*does not require grad"),
    ],
)
def test_a_mistake_is_reported_with_its_line(project, old, new, message):
    assert old in SOURCE
    code = CodeFile("ideas.py", SOURCE.replace(old, new).encode())
    with pytest.raises(InputError, match=rf"ideas\.py, {message}"):
        sedlib.train(code.load("Net"), project.sets, project.settings(), loss=code.load("squared"))


def test_wrong_arguments_are_explained(project):
    train = partial(sedlib.train, sets=project.sets, settings=project.settings())
    for wrong, message in [
        (lambda: train(Line(4, 2)), "give the class, not an instance"),
        (lambda: train(partial(Line, act=nn.ReLU)), "must be plain values"),
        (lambda: train("resnet"), "give a class, or 'bicrnn'"),
        (lambda: train(Line, loss=nn.MSELoss()), "a loss must be a function"),
        (lambda: train(Line, members=0), "it takes a member"),
        (lambda: train(Line, settings={"steps": 5}), r"project\.settings\("),
        (lambda: train(Line, sets=project), r"project\.sets"),
        (lambda: project.settings(stepz=5), "did you mean steps"),
        (lambda: project.settings(members=2), "is an argument of train"),
        (lambda: project.tune(train(Line) + train("bicrnn")), "the same network"),
        (lambda: project.evaluate(None, "weak"), "there are validation, eval"),
        (lambda: sedlib.Project.prepare("nowhere"), "nowhere"),
        (lambda: sedlib.Project.prepare(".", "tiny"), "one of demo"),
    ]:
        with pytest.raises(InputError, match=message):
            wrong()


def test_curves_replace_only_earlier_curves(project, tmp_path):
    for name in "notes.txt", "events.out.tfevents.1.old", "other/events.out.tfevents.1.old":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("kept")
    files = {"first": (str(tmp_path / "0.safetensors"), str(tmp_path))}
    (member,) = sedlib.train(Line, project.sets, project.settings(), members=["first"], files=files)
    assert (tmp_path / "notes.txt").exists() and (tmp_path / "other/events.out.tfevents.1.old").exists()
    (events,) = tmp_path.glob("events.*")
    assert events.suffix != ".old" and same(member, TrainedMember.load(files["first"][0]))


def test_a_start_may_be_members_or_part_of_the_weights(project):
    (start,) = sedlib.train(Line, project.sets, project.settings())
    train = partial(sedlib.train, Line, project.sets, project.settings(learning_rate=1e-30), seed=1)
    for given in start, [start], start.weights:
        assert same(start, *train(start_from=given))
    bias = start.weights["module.output.bias"]
    (member,) = train(start_from={"module.output.bias": bias, "elsewhere": bias})
    assert torch.equal(member.weights["module.output.bias"], bias) and not same(start, member)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start_from": [{"other": torch.ones(1)}]}, "none of the weights.*'other'.*'module.output.weight'"),
        ({"start_from": [{"module.output.bias": torch.ones(99)}]}, "do not fit.*module.output.bias"),
        ({"start_from": [{}]}, "trained members or their weights"),
        ({"start_from": "0.safetensors"}, "not '0.safetensors'"),
        ({"members": "first"}, "a list of different names"),
        ({"members": ["a", "a"]}, "a list of different names"),
        ({"members": 2.0}, "give a number"),
        ({"loss": "focal"}, "must be a function"),
        ({"files": {0: ("a", "b")}}, r"the members are \['0'\]"),
        ({"files": {"0": "ab"}}, "must be a pair"),
    ],
)
def test_arguments_of_the_wrong_kind_are_refused(project, arguments, message):
    with pytest.raises(InputError, match=message):
        sedlib.train(Line, project.sets, project.settings(), **arguments)


def test_a_detector_is_saved_into_a_folder_and_takes_one_file_of_code(detector, folder, tmp_path):
    detector.save(tmp_path)
    assert Detector.load(tmp_path, code=folder / "ideas.py").tuning == detector.tuning
    with pytest.raises(InputError, match="the one file that defines Net"):
        Detector.load(tmp_path, code=["ideas.py"])


def test_named_members_take_their_starts_in_turn(project):
    starts = sedlib.train(Line, project.sets, project.settings(), members=2)
    settings = project.settings(learning_rate=1e-30)
    members = sedlib.train(Line, project.sets, settings, members=["b", "a", "c"], start_from=starts)
    assert all(map(same, members, [*starts, starts[0]]))
