import re
import sys

import pytest
import soundfile
import yaml
from data.trees import CAT, DOG, plant, read, strong

from sedlib.cli import main
from sedlib.config.load import load_config
from sedlib.data.corpus.sets import resolve_sets


@pytest.fixture
def sedlib(tmp_path, monkeypatch, capsys):
    """Run a command in `tmp_path`. Gives its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sedlib", *" ".join(arguments).split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run


def plant_pair(root, label=DOG, rate=8000):
    return plant(root, "a.wav", "b.wav", rate=rate, texts={"a.txt": label, "b.txt": label})


def test_init_without_data_is_the_demo_and_never_overwrites(sedlib, tmp_path):
    assert sedlib("init p")[0] == sedlib("check p")[0] == 0
    assert sedlib("init p --preset paper")[0] == 2
    assert yaml.safe_load((tmp_path / "p/config.yaml").read_text()) == {"preset": "demo"}


@pytest.mark.parametrize(("gpus", "preset"), [("", "laptop"), ("0", "best")])
def test_init_picks_the_preset(sedlib, tmp_path, monkeypatch, gpus, preset):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", gpus)
    monkeypatch.setattr("sedlib.util.hardware.gpu_fault", lambda device: None)
    plant_pair(tmp_path / "d")
    assert sedlib("init p --data d")[0] == 0
    written = yaml.safe_load((tmp_path / "p/config.yaml").read_text())
    assert written == {"preset": preset, "data": {"root": str(tmp_path / "d")}}


@pytest.mark.parametrize(
    ("options", "preset", "gpus"),
    [("--data d", "laptop", 0), ("", "demo", 0), ("--data d --preset best", "best", None)],
)
def test_init_plans_without_a_gpu_that_cannot_be_used(sedlib, tmp_path, monkeypatch, options, preset, gpus):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr("torch.backends.cuda.is_built", lambda: False)
    plant_pair(tmp_path / "d")
    status, output = sedlib("init p", options)
    config = load_config(tmp_path / "p/config.yaml", {})
    assert (status, config.preset, config.compute.gpus) == (0, preset, gpus)
    assert "built without CUDA, so it cannot use a GPU. Install a CUDA build" in output


def test_the_commented_sets_are_the_found_ones(sedlib, tmp_path):
    plant(plant_pair(tmp_path / "d/no: #1, ü"), "c.wav", "noise/a.wav")
    plant(tmp_path / "d", "test/a.wav", texts={"test/a.txt": CAT})
    sedlib("init p --data d --preset demo")
    config = tmp_path / "p/config.yaml"
    found = resolve_sets(load_config(config).data)
    config.write_text(re.sub(r"# (sets:|  )", r"\1", config.read_text()))
    assert load_config(config).data.sets
    assert resolve_sets(load_config(config).data) == found


def test_init_writes_a_config_for_faults_that_a_setting_may_cure(sedlib, tmp_path):
    plant_pair(tmp_path / "d", "0.5\t0.5\tclick\n")
    status, printed = sedlib("init p --data d --preset demo")
    assert (status, sedlib("check p")[0]) == (0, 2)
    assert "point_seconds" in printed
    config = tmp_path / "p/config.yaml"
    config.write_text(config.read_text() + "  label_options: {point_seconds: 0.2}\n")
    assert sedlib("check p")[0] == 0


@pytest.mark.parametrize(
    ("rate", "seconds"), [(250_000, 0.005), (384_000, 0.001), (1000, 15), (16_000, 90), (200, 2)]
)
def test_init_fits_the_settings_to_unusual_sounds(sedlib, tmp_path, rate, seconds):
    plant_pair(tmp_path / "d", f"0\t{seconds}\tcall\n", rate)
    assert "do not suit" in sedlib("init p --data d --preset paper")[1]
    config = load_config(tmp_path / "p/config.yaml")
    assert config.audio.sample_rate == rate
    assert 4 <= seconds / config.features.hop_seconds <= 1000
    for grid in config.tuning, config.pseudo_labels:
        assert max(map(min, (grid.median_seconds, grid.context_seconds))) < 20 * config.features.hop_seconds


def test_check_lists_every_fault_and_keeps_names_as_text(sedlib, tmp_path):
    table = (
        strong(a="[bold]x\x1b[2J", b="[bold]x\x1b[2J", bad="dog", gone="dog")
        + "a.wav\t5\t6\tdog\nb.wav\tx\t1\tdog\n"
    )
    plant(tmp_path / "d", "a.wav", "b.wav", texts={"bad.wav": "", "t.tsv": table})
    sedlib("init p --data d --preset demo")
    status, printed = sedlib("check p")
    errors = "\n".join(line for line in printed.splitlines() if line.startswith("error"))
    assert status == 2
    assert all(place in errors for place in ("bad.wav", "gone.wav", "t.tsv:6", "t.tsv:7"))
    assert "[bold]x\\x1b[2J" in printed and "\x1b" not in printed


def test_synthesize_makes_a_set_that_is_found(sedlib, tmp_path):
    plant(tmp_path, "e/dog/a.flac", "e/cat/x/a.wav", "b/a.wav")
    options = "--count 6 --seconds 2 --rate 4000"
    for out, seed in {"x": 1, "y": 1, "z": 2}.items():
        assert sedlib(f"synthesize e b -o {out} --seed {seed}", options)[0] == 0
    x, y, z = (read(tmp_path / out)["synthetic"] for out in "xyz")
    assert (x.origin, x.kind, x.classes, len(x.recordings)) == ("synthetic", "strong", {"cat", "dog"}, 6)
    assert {soundfile.info(path).frames for path in x.recordings.values()} == {8000}
    assert x.labels == y.labels != z.labels
    assert sedlib("synthesize e b -o x --seed 2", options)[0] == 2
    assert read(tmp_path / "x")["synthetic"] == x


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("b b -o o", "has no class"),
        ("e none -o o", "no such folder"),
        ("e b -o e/o", "pass for sources"),
        ("e b -o o --seconds nan", "--seconds"),
        ("e b -o o --snr 9 3", "--snr"),
    ],
)
def test_synthesize_refuses_bad_input(sedlib, tmp_path, arguments, cause):
    plant(tmp_path, "e/dog/a.wav", "b/a.wav")
    status, printed = sedlib("synthesize", arguments)
    assert (status, cause in printed, list(tmp_path.rglob("o"))) == (2, True, [])


UNREADABLE = "Ljud,Alfa,Beta,Gamma\nnorth/a.wav,fem,sex,uggla\nsouth/b.wav,ett,tre,trast\n"


def test_all_that_looks_like_labels_and_is_not_read_is_named(sedlib, tmp_path):
    unread = {"c_notes.txt": "an owl, I think", "d.wav.not.mat": "x", "more/t.csv": UNREADABLE}
    texts = unread | {"README.txt": "Hello", "a.xml": "<settings/>"}
    plant(plant_pair(tmp_path / "d"), "c.wav", "d.wav", "sorted/Dog/1.wav", "site/1.wav", texts=texts)
    for command in ("init p --data d", "check p"):
        status, printed = sedlib(command)
        warnings = "".join(line for line in printed.splitlines() if "sampled at" not in line)
        assert status == 0 and all(name in warnings for name in (*unread, "sorted/Dog"))
        assert not any(name in warnings for name in ("README", "a.xml", "d/site"))


def test_a_table_that_no_listed_set_names_is_named(sedlib, tmp_path):
    plant(
        tmp_path / "d", "a.wav", "b.wav", texts={"t.tsv": strong(a="dog", b="dog"), "u.tsv": strong(a="cat")}
    )
    config = "preset: laptop\ndata: {root: d, sets: {calls: {audio: ., labels: t.tsv}}}"
    plant(tmp_path, texts={"config.yaml": config})
    assert "u.tsv: not read: labels that belong to no set" in sedlib("check")[1]


def test_an_unread_table_does_not_turn_sites_into_classes(sedlib, tmp_path):
    plant(tmp_path / "d", "north/a.wav", "north/c.wav", "south/b.wav", texts={"t.csv": UNREADABLE})
    printed = sedlib("init p --data d")[1]
    assert "Classes (0)" in printed and "t.csv" in printed
    status, printed = sedlib("check p")
    assert status == 2 and "t.csv: looks like the labels" in printed
    (tmp_path / "d/t.csv").unlink()
    assert "the names of its folders are taken as classes" in sedlib("check p")[1]


@pytest.mark.parametrize(
    ("table", "by_folders"),
    [
        ("filename,site,date\na.wav,north,2024-05-01", True),
        ("file,lat,lon,recordist,clipped\na.wav,51.5,1.5,Ann,0", True),
        ("DATE,TIME,POWER(V),MIC0 TYPE\n2024-May-01,05:00:00,5.9,IN", True),
        ("filename,fold,category\na.wav,1,owl\nb.wav,1,frog\nc.wav,2,owl\nabsent.wav,1,cow", True),
        ("filename,Tier art\na.wav,Owl\nb.wav,Frog", True),
        ("filename,site,date\na.wav,owl,2024-05-01\nb.wav,frog,2024-05-01", False),
        ("filename,Ort,Viech\na.wav,owl,cow\nb.wav,frog,dog", False),
        ("filename,category\na.wav,owl\nb.wav,frog\nc.wav,frog", False),
    ],
)
def test_class_folders_stand_beside_a_table_without_other_labels(sedlib, tmp_path, table, by_folders):
    plant(tmp_path / "d", "owl/a.wav", "owl/c.wav", "frog/b.wav", texts={"t.csv": table + "\n"})
    printed = sedlib("init p --data d")[1]
    assert ("the names of its folders are taken as classes" in printed) == by_folders
    assert ("t.csv: not read: the folders' names are the classes" in printed) == by_folders


@pytest.mark.parametrize(
    ("classes", "advice"), [("dog, cat", "in brackets"), ("{dog: hound}", "as in hound: [dog]")]
)
def test_mistyped_classes_get_advice(sedlib, tmp_path, classes, advice):
    plant(tmp_path / "d", "a.wav", "b.wav", texts={"t.tsv": strong(a="dog", b="dog")})
    plant(tmp_path, texts={"config.yaml": f"preset: laptop\nclasses: {classes}\ndata: {{root: d}}"})
    assert advice in sedlib("check")[1]


def test_check_groups_repeats_and_shows_what_is_not_known(sedlib, tmp_path):
    plant_pair(tmp_path / "d", "".join(f"0.1\t0.{n}\tdog\n" for n in range(2, 8)) + "0.75\t1\t?\n", 16_000)
    sedlib("init p --data d")
    printed = sedlib("check p")[1]
    assert printed.count("is merged") == 1 and "(and 9 more;" in printed
    assert re.search(r"^strong .* 25\.0 %$", printed, re.MULTILINE)
    assert sedlib("check p --all")[1].count("is merged") == 10


def test_the_columns_used_are_shown_once_for_all_tables_that_share_them(sedlib, tmp_path):
    names = [f"{number}.wav" for number in range(5)]
    tables = {name.replace("wav", "csv"): "Start,End,Species\n0.1,0.5,owl\n" for name in names}
    plant(tmp_path / "d", *names, texts=tables)
    for command in ("init p --data d", "check p"):
        [line] = [line for line in sedlib(command)[1].splitlines() if "columns used" in line]
        assert "and 2 more" in line and "start = 'Start'" in line and "class = 'Species'" in line


def test_a_readers_warning_is_given_once_for_all_files(sedlib, tmp_path):
    root = plant(tmp_path / "d", "a.wav", "b.wav")
    for stem in "ab":
        (root / f"{stem}.txt").write_text("0.1\t0.5\tgärdsmyg\n", encoding="cp1252")
    [line] = [line for line in sedlib("init p --data d")[1].splitlines() if "Windows-1252" in line]
    assert "a.txt" in line and "b.txt" in line
