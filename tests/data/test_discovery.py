import pytest
from data.trees import CAT, DOG, STRONG, WEAK, outline, plant, read, strong

from sedlib.config.data import DataSettings
from sedlib.data.corpus.discovery import discover
from sedlib.data.corpus.sets import read_sets, resolve_set, resolve_sets
from sedlib.util.errors import InputError

RAVEN = (
    "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tSpecies\n1\tSpectrogram 1\t1\t0.1\t0.5\towl\n"
)
NONE = ""

# Each layout: its label files, and the sets expected. The audio files are those in the sets.
LAYOUTS = {
    "label files beside the audio": (
        {
            "x/a.txt": DOG,
            "y/a.Table.1.selections.txt": RAVEN,
            "b.txt": "",
            "c.csv": "\n",
            "README.txt": "Hello",
        },
        {
            "strong train strong": {"x/a.wav": "dog", "y/a.wav": "owl", "b.flac": NONE, "c.wav": NONE},
            "unlabelled train unlabelled": {"x/b.wav": NONE, "z/a.wav": NONE},
        },
    ),
    "label files in a parallel tree": (
        {"labels/x/a.txt": DOG, "labels/y/a.txt": CAT},
        {"strong train strong": {"audio/x/a.wav": "dog", "audio/y/a.wav": "cat"}},
    ),
    "one table": (
        {"labels.tsv": strong(a="dog") + "b.wav\t\t\t\n", "durations.tsv": "filename\tduration\nc.wav\t1\n"},
        {
            "strong train strong": {"clips/a.wav": "dog", "clips/b.wav": NONE},
            "unlabelled train unlabelled": {"clips/c.wav": NONE},
        },
    ),
    "a table in each folder": (
        {"x/table.tsv": strong(a="dog"), "y/table.tsv": strong(a="cat")},
        {"strong train strong": {"x/a.wav": "dog", "y/a.wav": "cat"}},
    ),
    "names with another suffix or none": (
        {"tags.tsv": WEAK + "a.wav\tdog,cat\nY-b_3.000_13.000\tcat\n"},
        {"weak train weak": {"a.flac": "cat+dog", "Y-b_3.000_13.000.wav": "cat"}},
    ),
    "strong, weak and background together": (
        {"a.txt": DOG, "tags.tsv": WEAK + "b.wav\tcat\nnoise/d.wav\tcat\n"},
        {
            "strong train strong": {"a.wav": "dog", "noise/c.wav": NONE},
            "weak train weak": {"b.wav": "cat", "noise/d.wav": "cat"},
        },
    ),
    "a folder per class": (
        {},
        {
            "weak train weak": {
                "dog/a.wav": "dog",
                "train/a.wav": "train",
                "cat/x/a.wav": "cat",
                "Noise/a.wav": NONE,
            },
            "unlabelled train unlabelled": {"unlabeled/a.wav": NONE, "loose.wav": NONE},
        },
    ),
    "one class and its negatives": (
        {},
        {"weak train weak": {"d/owl/a.wav": "owl", "d/negatives/a.wav": NONE}},
    ),
    "folders for the roles": (
        {"test/a.txt": CAT},
        {
            "weak train weak": {"train/dog/a.wav": "dog", "train/cat/a.wav": "cat"},
            "validation validation weak": {"val/dog/a.wav": "dog"},
            "eval eval strong": {"test/a.wav": "cat"},
            "unlabelled train unlabelled": {"more/x/a.wav": NONE, "more/y/a.wav": NONE},
        },
    ),
    "tables for the roles, over one folder": (
        {"train.tsv": strong(a="dog"), "val_labels.tsv": strong(b="dog"), "test.tsv": strong(c="dog")},
        {
            "strong train strong": {"a.wav": "dog"},
            "validation validation strong": {"b.wav": "dog"},
            "eval eval strong": {"c.wav": "dog"},
            "unlabelled train unlabelled": {"d.wav": NONE},
        },
    ),
    "tables for the roles, with equal names": (
        {"train.tsv": strong(a="dog"), "test.tsv": strong(a="cat")},
        {"strong train strong": {"train/a.wav": "dog"}, "eval eval strong": {"test/a.wav": "cat"}},
    ),
    "one table for all roles": (
        {"all.tsv": strong(a="dog", b="cat")},
        {"strong train strong": {"train/a.wav": "dog"}, "eval eval strong": {"test/b.wav": "cat"}},
    ),
    "a synthesized set among one's own": (
        {"a.txt": DOG, "mix/metadata/train/synthetic.tsv": strong(b="cat")},
        {
            "strong train strong": {"a.wav": "dog"},
            "synthetic train strong": {"mix/audio/train/synthetic/b.wav": "cat"},
        },
    ),
    "DESED": (
        {
            "metadata/train/weak.tsv": WEAK + "a.wav\tdog\n",
            "metadata/train/audioset_strong.tsv": strong(a="cat"),
            "metadata/train/synthetic20.tsv": strong(a="owl"),
            "metadata/train/synthetic21_train/soundscapes.tsv": strong(a="bat"),
            "metadata/train/synthetic21_train/durations.tsv": "filename\tduration\na.wav\t1\n",
            "metadata/validation/synthetic21_validation/soundscapes.tsv": strong(a="rat"),
            "metadata/eval/public.tsv": STRONG + "a.wav\t\t\t\n",
            "mix/metadata/train/synthetic.tsv": strong(a="elk"),
            "audio/train/weak_16k/a.wav": "a resampled copy",
        },
        {
            "weak train weak": {"audio/train/weak/a.wav": "dog"},
            "weak_unlisted train unlabelled": {"audio/train/weak/b.wav": NONE},
            "unlabelled train unlabelled": {"audio/train/unlabel_in_domain/a.wav": NONE},
            "strong_label_real train strong": {"audio/train/strong_label_real/a.wav": "cat"},
            "synthetic train strong": {"mix/audio/train/synthetic/a.wav": "elk"},
            "synthetic20 train strong": {"audio/train/synthetic20/a.wav": "owl"},
            "synthetic21 train strong": {"audio/train/synthetic21_train/soundscapes/a.wav": "bat"},
            "synthetic_validation validation strong": {
                "audio/validation/synthetic21_validation/soundscapes/a.wav": "rat"
            },
            "eval eval strong": {"audio/eval/public/a.wav": NONE},
        },
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout):
    texts, expected = LAYOUTS[layout]
    plant(tmp_path, *(file for files in expected.values() for file in files), texts=texts)
    sets = read(tmp_path)
    assert outline(sets, tmp_path) == expected
    assert not any(found.missing or found.faults or found.warnings for found in sets.values())
    places = discover(DataSettings(root=tmp_path))
    assert read(tmp_path, sets={name: places[name].model_dump(mode="json") for name in sets}) == sets


def test_held_out_audio_without_labels_is_never_trained_on(tmp_path):
    plant(tmp_path, "a.wav", "val/a.wav", "val/b.wav", "test/c.wav", texts={"a.txt": DOG, "val/a.txt": CAT})
    sets = read(tmp_path)
    assert outline(sets, tmp_path) == {
        "strong train strong": {"a.wav": "dog"},
        "validation validation strong": {"val/a.wav": "cat"},
    }
    assert "b.wav" in sets["validation"].warnings[0]


def test_labels_of_a_missing_recording_do_not_go_to_a_namesake(tmp_path):
    texts = {"x/a.txt": DOG, "x/b.txt": CAT, "table.tsv": STRONG + "x/c.wav\t0\t1\tcat\n"}
    sets = read(plant(tmp_path, "x/b.wav", "y/a.wav", "y/c.wav", texts=texts))
    assert (list(sets["strong"].recordings), sets["strong"].missing) == (["x/b.wav"], ("a.wav", "x/c.wav"))


def test_an_ambiguous_name_is_a_fault(tmp_path):
    sets = read(plant(tmp_path, "x/a.wav", "y/a.wav", texts={"table.tsv": strong(a="dog")}))
    assert "a.wav may be" in sets["strong"].faults[0]


def test_a_damaged_desed_table_is_a_fault(tmp_path):
    sets = read(plant(tmp_path, "audio/train/weak/a.wav", texts={"metadata/train/weak.tsv": "<html>"}))
    assert "weak.tsv: not a label file" in sets["weak"].faults[0]


def test_a_file_in_no_label_format_is_no_negative(tmp_path):
    sets = read(plant(tmp_path, "a.wav", "b.wav", texts={"a.txt": DOG, "b.txt": "battery low"}))
    assert list(sets["unlabelled"].recordings) == ["b.wav"]
    assert "b.txt" in sets["strong"].warnings[0]


def test_the_results_of_a_project_inside_the_data_are_not_data(tmp_path):
    texts = {"a.txt": DOG, "config.yaml": "", "results/best/events.tsv": strong(a="cat")}
    plant(tmp_path, "a.wav", "results/snippet.wav", texts=texts)
    assert outline(read(tmp_path), tmp_path) == {"strong train strong": {"a.wav": "dog"}}


@pytest.mark.parametrize(("audio", "cause"), [([], "no audio"), (["site/a.wav"], "no labels")])
def test_nothing_to_learn_from(tmp_path, audio, cause):
    with pytest.raises(InputError, match=cause):
        read(plant(tmp_path, *audio))


def test_the_real_desed_tables(tmp_path, test_data):
    (tmp_path / "metadata").symlink_to(test_data / "desed/metadata")
    for folder in ("train/weak", "train/unlabel_in_domain", "validation/validation", "eval/public"):
        (tmp_path / "audio" / folder).mkdir(parents=True)
    (tmp_path / "audio/validation/validation/Y00pbt6aJV8Y_350.000_360.000.flac").touch()
    data = DataSettings(root=tmp_path)
    sets = resolve_sets(data)
    assert {name: (one.kind, len(one.missing), one.faults) for name, one in sets.items()} == {
        "weak": ("weak", 1578, ()),
        "unlabelled": ("unlabelled", 14412, ()),
        "validation": ("strong", 1167, ()),
        "eval": ("strong", 692, ()),
    }
    assert list(resolve_set(data, "validation").recordings) == ["Y00pbt6aJV8Y_350.000_360.000.wav"]
    assert sets == read_sets(data)


def test_a_synthetic_set_that_is_linked_into_the_corpus_is_found_once(tmp_path):
    tables = {f"{top}metadata/train/synthetic.tsv": strong(a="cat") for top in ("", "dcase_synth/")}
    texts = tables | {"metadata/train/weak.tsv": WEAK + "a.wav\tdog\n"}
    plant(tmp_path, "audio/train/weak/a.wav", "dcase_synth/audio/train/synthetic/a.wav", texts=texts)
    (tmp_path / "audio/train/synthetic").symlink_to(tmp_path / "dcase_synth/audio/train/synthetic")
    assert sorted(read(tmp_path)) == ["synthetic", "weak"]
