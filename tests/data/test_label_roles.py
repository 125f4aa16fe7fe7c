"""The roles of columns, in the tables of other programs and of people."""

import pytest

from sedlib.config.labels import LabelOptions
from sedlib.data.labels import (
    columns_used,
    format_labels,
    is_label_file,
    read_labels,
)
from sedlib.data.records import ANY, Clip, Event
from sedlib.util.errors import InputError

OWL, FOX = Event(1.5, 2.25, "owl"), Event(63, 64, "red fox")
BOTH = {"x.wav": Clip((OWL, FOX))}
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"
KALEIDOSCOPE = "INDIR,FOLDER,IN FILE,CHANNEL,OFFSET,DURATION,DATE,TIME,AUTO ID*,Dur,Fmax,Fmin,MANUAL ID"


def tags(**clips):
    return {f"{name}.wav": Clip(untimed=frozenset(labels.split())) for name, labels in clips.items()}


@pytest.mark.parametrize(
    "text",
    [
        ",name,start_seconds,stop_seconds / 0,owl,1.5,2.25 / 1,red fox,63,64 / 2,unused,, / 3,other,,0.0",
        "label,onset_s,offset_s,onset_sample,offset_sample,notated_path,annot_path,sequence,annotation / "
        "owl,1.5,2.25,,,x.wav,x.mat,0,0 / red fox,63,64,,,x.wav,x.mat,0,0",
        "Recording,From,To,Bird / x.wav,1.5,2.25,owl / x.wav,63,64,red fox",
        "Datei;Beginn;Dauer;Art / x.wav;1,5;0,75;owl / x.wav;63;1;red fox",
        "start,end,Wer,notes / 1.5,2.25,owl,faint / 63,64,red fox,",
        "class,begin,stop / owl,00:00:01.500,00:00:02.25 / red fox,1:03,0:01:04",
        "class,start (ms),length_ms / owl,1500,750 / red fox,63000,1000",
        "class,start,end / ,ms,ms / owl,1500,2250 / red fox,63000,64000",
        "class,start_min,duration_s / owl,0.025,0.75 / red fox,1.05,1",
        "id,recording_id,audio_path,t_min,t_max,label,species / 1,7,x.wav,1.5,2.25,3,owl / "
        "2,7,x.wav,63,64,9,red fox",
        "file,clip_start,clip_end,start,end,label / x.wav,0,3,1.5,2.25,owl / x.wav,63,66,63,64,red fox",
        "start_time,onset,offset,label / 2024-05-01 05:30,1.5,2.25,owl / 2024-05-01 05:30,63,64,red fox",
        f"{KALEIDOSCOPE} / D:,a,x.wav,0,1.5,0.75,2024-07-01,21:30:00,owl,3,,, / "
        "D:,a,x.wav,0,63,1,2024-07-01,21:31:00,red fox,3,,,",
        "Begin Time - hh:mm:ss.ms\tBegin Time - ss.msec\tEnd Time - hh:mm:ss.ms\t"
        "End Time - ss.msec\tsounds / "
        "00:00:01.500\t1.5\t00:00:02.250\t2.25\towl / 00:01:03.000\t63.0\t00:01:04.000\t64.0\tred fox",
        "x.wav\t1.5\t2.25\towl / x.wav\t63\t64\tred fox",
        "x.wav,owl,1.5,2.25 / x.wav,red fox,63,64",
        "x.wav\tpark / x.wav\tpark\t1.5\t2.25\towl\tm\ta1 / x.wav\tpark\t63\t64\tred fox\tm\ta1",
        "tier\t\t00:00:01.500\t1.5\t00:00:02.250\t2.25\t00:00:00.750\t0.75\towl / "
        "tier\t\t00:01:03.000\t63.0\t00:01:04.000\t64.0\t00:00:01.000\t1.0\tred fox",
        "class,start,end / owl,1.5 s,2250 ms / red fox,63 sec,\uff16\uff14",
        "class;start_ms;end_ms / owl;1\xa0500;2.250,0 / red\xa0fox;63 000;64000",
        f"{RAVEN}\tMin Time (s)\tMax Time (s)\tTags / 1\tS\t1\t1.5\t2.25\t1\t2\t1.6\t2\towl / "
        "2\tS\t1\t63\t64\t1\t2\t63.5\t63.5\tred fox",
        "Start (min:sec),End (min:sec),species / 0:01.5,0:02.25,owl / 1:03,1:04,red fox",
        "start_min,start_sec,end_min,end_sec,species / 0,1.5,0,2.25,owl / 1,3,1,4,red fox",
        "start_min,start_sec,end_min,end_sec,species / 0,1.5,0,2.25,owl / 1,63,1,64,red fox",
        "début,fin,espèce / 1.5,2.25,owl / 63,64,red fox",
        "Observation id,FPS,Behavior,Start (s),Stop (s) / o1,0,owl,1.5,2.25 / o1,0,red fox,63,64",
        "start,end,who,sel.comment / 1.5,2.25,owl,far / 63,64,red fox,near",
        "start,end,species,label / 1.5,2.25,owl,1 / 63,64,red fox,0",
        "1.5,2.25,0.75,owl / 63,64,1,red fox",
        "0:01.5\t0:02.25\towl / 1:03\t1:04\tred fox",
    ],
    ids=lambda text: text[:40],
)
def test_layouts_that_need_no_option(save, text):
    assert is_label_file(save(text))
    assert read_labels(save(text)) == BOTH


@pytest.mark.parametrize(
    ("text", "option", "options"),
    [
        ("start,end,label / 1500,2250,owl / 63000,64000,red fox", "time_unit", {"time_unit": "milliseconds"}),
        ("6000 9000 owl / 252000 256000 red fox", "sample_rate", {"sample_rate": 4000}),
        ("onset_sample,offset_sample,label / 6,9,owl / 252,256,red fox", "sample_rate", {"sample_rate": 4}),
        (
            "file,a,b,label / x.wav,1.5,0.75,owl / x.wav,63,1,red fox",
            "start_column",
            {"start_column": "a", "length_column": 3},
        ),
        ("1.5,0.75,owl / 63,1,red fox", "length_column", {"length_column": 2}),
        (
            "start,end,label,species / 1.5,2.25,call,owl / 63,64,call,red fox",
            "label_column",
            {"label_column": 4},
        ),
        ("start,end,who,sure / 1.5,2.25,owl,1 / 63,64,red fox,0", "label_column", {"label_column": "who"}),
        (
            "a,b,start,end,label / x.wav,1.wav,1.5,2.25,owl / x.wav,2.wav,63,64,red fox",
            "recording_column",
            {"recording_column": "a"},
        ),
        (
            "begin,start,end,label / 0,1.5,2.25,owl / 60,63,64,red fox",
            "start_column",
            {"start_column": "start"},
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_ambiguous_names_the_option_that_reads_it(read, text, option, options):
    with pytest.raises(InputError, match=option):
        read(text)
    assert read(text, **options) == BOTH


def test_formats_in_seconds_stay_so_with_whole_numbers(read):
    rain = {"x.wav": Clip((Event(0, 3600, "rain"),))}
    assert read("filename,onset,offset,event_label / x.wav,0,3600,rain") == rain == read("0\t3600\train")
    assert read("1\t2\towl", sample_rate=8000) == {"x.wav": Clip((Event(1, 2, "owl"),))}


@pytest.mark.parametrize(
    "table", ["class;start_ms;end_ms / owl;1.500;2.250", 'class,start,end / a,"1,500",9']
)
def test_a_mark_that_may_part_thousands_is_refused(read, table):
    with pytest.raises(InputError, match="decimal mark or a thousands separator"):
        read(table)


def test_accents_stored_apart_make_no_second_class(read):
    assert read("1\t2\tMo\u0308we / 3\t4\tM\xf6we")["x.wav"].tags == {"M\xf6we"}


def test_a_slip_in_a_column_for_a_class_is_a_fault(read):
    with pytest.raises(InputError, match=":4: owl 'l' is none of"):
        read("file,owl,fox / a.wav,1,0 / b.wav,0,1 / c.wav,l,0")


def test_birdnet(read, save):
    table = (
        "Start (s),End (s),Scientific name,Common name,Confidence,File / 3.0,6.0,Strix aluco,Owl,0.7,y.wav"
    )
    assert read(table) == {"y.wav": Clip((Event(3, 6, "Owl", 0.7),))}
    assert columns_used(save(table)) == {
        "recording": "File",
        "start": "Start (s)",
        "end": "End (s)",
        "class": "Common name",
        "score": "Confidence",
    }
    assert read("3.0\t6.0\tS a, Owl\t0.7", "y.BirdNET.results.txt") == {
        "y.wav": Clip((Event(3, 6, "S a, Owl", 0.7),))
    }
    assert read(f"{RAVEN}\tCommon Name / 1\tSpectrogram 1\t1\t0\t3\t0\t15000\tnocall") == {"x.wav": Clip()}


def test_kaleidoscope_takes_manual_ids_and_tells_equal_names_apart(read):
    rows = ['D:,a,x.wav,1,0,5,,,PIP,3,60,40.5,"NYC,MYO"', "D:,b,x.wav,0,0,5,,,PIP,3,,,"]
    labels = read(" / ".join([KALEIDOSCOPE, *rows]))
    assert labels == {
        "a/x.wav": Clip((Event(0, 5, "NYC"), Event(0, 5, "MYO"))),
        "b/x.wav": Clip(unknown=(Event(0, 5, ANY),)),
    }
    assert [(event.band, event.channel) for event in labels["a/x.wav"].events] == [((40_500, 60_000), 2)] * 2


def test_a_column_for_each_class(read):
    assert read(
        "Audiofilename,Starttime,Endtime,a,A / x.wav,1,2,POS,UNK / x.wav,3,4,NEG,POS / y.wav,1,2,NEG,NEG"
    ) == {
        "x.wav": Clip((Event(1, 2, "a"), Event(3, 4, "A")), unknown=(Event(1, 2, "A"),)),
        "y.wav": Clip(),
    }
    assert read("Audiofilename,Starttime,Endtime,Q / x.wav,1.5,2.25,POS", one_class="owl") == {
        "x.wav": Clip((OWL,))
    }
    table = "file,fold,site,bird,toad,rain / a.wav,1,north,1,0,0 / b.wav,0,south,0,3,1 / c.wav,1,south,0,0,0"
    assert read(table) == tags(a="bird", b="toad rain", c="")
    assert read(table, class_columns=["bird"]) == tags(a="bird", b="", c="")


@pytest.mark.parametrize(
    "text",
    [
        "filename,fold,target,category,esc10,src_file,take / a.wav,1,0,owl,True,100,A / "
        "b.wav,1,4,fox,False,101,A",
        "slice_file_name,fsID,start,end,salience,fold,classID,class / a.wav,5,7.5,9.5,1,1,0,owl / "
        "b.wav,6,0,4,1,2,1,fox",
        "fname,label,manually_verified / a.wav,owl,0 / b.wav,fox,1",
        "primary_label,secondary_labels,type,latitude,longitude,time,filename / "
        "owl,[],call,4.5,9.5,08:00,a.wav / fox,[],song,4.5,9.5,09:30,b.wav",
        "a.wav\towl / b.wav\tfox",
    ],
    ids=lambda text: text[:20],
)
def test_tables_of_clips(read, text):
    assert read(text) == tags(a="owl", b="fox")


@pytest.mark.parametrize("cell", ['"owl, fox"', "owl;fox", "owl|fox", "\"['owl', 'fox']\""])
def test_lists_of_tags(read, cell):
    assert read(f"filename,labels / a.wav,{cell}") == tags(a="owl fox")


def test_times_in_the_source_of_a_clip_are_no_events(read):
    assert read("file,start,end,label / a_30_40.wav,30.0,40.0,owl") == tags(a_30_40="owl")
    assert read("-0aB_c1234Z\t30.000\t40.000\towl") == {"-0aB_c1234Z": Clip(untimed=frozenset({"owl"}))}
    table = "file,src_file,start,end,label / a.wav,17,30.0,40.0,owl"
    with pytest.raises(InputError, match="or to none for tags"):
        read(table)
    assert read(table, start_column="none") == tags(a="owl")


@pytest.mark.parametrize(
    "text",
    [
        "file,time,species / a.wav,05:30,owl",
        "file,Fra,Til,species / a.wav,1.5,2,owl",
        "file,Begin of bout,End of bout,species / a.wav,1.5,2,owl",
        "file,Start (mm.ss),End (mm.ss),species / a.wav,1.30,1.45,owl",
        "file,start_datetime,end_datetime,species / a.wav,2024-05-01T05:30:01,2024-05-01T05:30:02,owl",
    ],
)
def test_times_that_are_not_understood_give_no_tags_unless_asked(read, text):
    with pytest.raises(InputError):
        read(text)
    assert read(text, start_column="none") == tags(a="owl")


def test_r_writes_no_event_as_na(read):
    assert read("file,start,end,label / x.wav,1.5,2.25,owl / y.wav,NA,NA,NA") == {
        "x.wav": Clip((OWL,)),
        "y.wav": Clip(),
    }


@pytest.mark.parametrize(
    ("title", "cells", "kind"),
    [
        ("Correct", ("y", "n"), "absent"),
        ("valid", ("TRUE", "FALSE"), "absent"),
        ("Rejected", ("", "1"), "absent"),
        ("Correct", ("", "no"), "absent"),
        ("Ann", ("accepted", "rejected"), "absent"),
        ("detected", ("1", "0"), "absent"),
        ("True/False", ("T", "F"), "absent"),
        ("class", ("positive", "negative"), "absent"),
        ("count", ("3", "0"), "absent"),
        ("count", ("", "0"), "absent"),
        ("Correct", ("1", ""), "unknown"),
        ("Correct", ("yes", "unsure"), "unknown"),
        ("Verified", ("yes", "no"), "unknown"),
    ],
)
def test_verdicts(read, title, cells, kind):
    table = f"start,end,label,{title} / 1.5,2.25,owl,{cells[0]} / 63,64,red fox,{cells[1]}"
    labels = read(table)
    assert labels == {"x.wav": Clip((OWL,), **{kind: (FOX,)})}
    assert read(format_labels(labels, "raven")) == labels
    assert read(table, verdict_column="none") == BOTH


def test_ones_and_zeros_for_one_species_are_verdicts(read):
    table = "file,species,label / a.wav,owl,1 / b.wav,owl,0"
    expected = tags(a="owl") | {"b.wav": Clip(absent=(Event.throughout("owl"),))}
    assert read(table) == read(table, label_column="species") == expected


def test_a_review_of_detections_under_an_unknown_title_is_named(save):
    path = save("start,end,label,score,Ann / 1,2,owl,0.9,yes / 3,4,owl,0.4,no")
    read_labels(path, warnings=(warnings := []))
    assert "Ann holds yes and no" in warnings[0]
    read_labels(path, options=LabelOptions(verdict_column="none"), warnings=(warnings := []))
    assert not warnings


@pytest.mark.parametrize("label", ["owl?", "owl ??", "?owl", "? owl", "owl (?)"])
def test_marks_of_doubt(read, label):
    assert read(f"1.5\t2.25\t{label}") == {"x.wav": Clip(unknown=(OWL,))}


def test_several_columns_of_species(read):
    table = "file,species1,species2,species3 / a.wav,owl,fox,NA / b.wav,fox,, / c.wav,none,, / d.wav,-,,"
    assert read(table) == tags(a="owl fox", b="fox", c="", d="")
    assert read("start,end,species,species 2 / 1,2,owl,fox") == {
        "x.wav": Clip((Event(1, 2, "owl"), Event(1, 2, "fox")))
    }
    assert read("filename,species,primary_label,secondary_labels / a.wav,Tawny Owl,owl,['fox']") == tags(
        a="owl fox"
    )


def test_measures_beside_the_columns_of_classes_are_no_classes(read):
    table = "file,start,end,duration_s,species_count,fin,blue / x.wav,1,2,1,2,1,1 / x.wav,3,4,1,0,0,0"
    assert read(table) == {"x.wav": Clip((Event(1, 2, "fin"), Event(1, 2, "blue")))}


def test_a_log_that_starts_with_two_counters_is_no_label_file(save):
    assert not is_label_file(save("row,pulse,clock / 0,0,2024-05-01T10:00:00 / 1,1,2024-05-01T10:00:01"))


def test_an_unknown_verdict_is_a_fault(read):
    with pytest.raises(InputError, match=":3: Correct 'wren' is no verdict"):
        read("start,end,label,Correct / 1,2,owl,y / 3,4,owl,wren")


def test_one_class_names_all_rows_but_those_that_mark_no_class(read, save):
    table = f"{RAVEN} / 1\tSpectrogram 1\t1\t1.5\t2.25\t1\t2"
    with pytest.raises(InputError, match="one_class"):
        read(table)
    assert read(table, one_class="owl") == {"x.wav": Clip((OWL,))}
    assert read("1.5\t2.25\t / 1.5\t2.25\thoot / 3\t4\t?", one_class="owl") == {
        "x.wav": Clip((OWL, OWL), unknown=(Event(3, 4, ANY),))
    }
    read_labels(save("1\t2\t"), warnings=(warnings := []))
    assert "one_class" in warnings[0]


@pytest.mark.parametrize(
    ("text", "channel"),
    [
        (
            f"{RAVEN}\tSpecies / 1\tWave\t2\t1\t2\t\t\towl / 1\tSpectrogram 1\t2\t1\t2\t300\t900.5\towl",
            2,
        ),
        ("start,end,label,min_freq_khz,max_freq_khz,channel / 1,2,owl,0.3,0.9005,0", 1),
        ("1\t2\towl / \\\t300\t900.5 / 3\t4\tfox", None),
        ("1.0,2.0,300,900.5,owl", None),
    ],
)
def test_bands_and_channels_reach_every_format_that_has_them(read, text, channel):
    labels = read(text)
    for format, kept in {"dcase": channel, "raven": channel or 1, "audacity": None}.items():
        event = read(format_labels(labels, format))["x.wav"].events[0]
        assert (event.band, event.channel) == ((300, 900.5), kept)
