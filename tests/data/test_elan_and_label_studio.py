"""The files of ELAN and Label Studio."""

import json

import pytest
from data.test_label_roles import OWL, tags

from sedlib.data.labels import (
    read_labels,
)
from sedlib.data.records import Clip, Event
from sedlib.util.errors import InputError


def eaf(first="owl", origin=0):
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="t{n}" TIME_VALUE="{t - origin}"/>' for n, t in enumerate((1500, 2250))
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT><HEADER>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/a/my%20y.wav" TIME_ORIGIN="{origin}"/></HEADER>
<TIME_ORDER>{slots}</TIME_ORDER>
<TIER TIER_ID="who"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="a" TIME_SLOT_REF1="t0" TIME_SLOT_REF2="t1">
<ANNOTATION_VALUE>{first}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="how" PARENT_REF="who"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="b" ANNOTATION_REF="a">
<ANNOTATION_VALUE>hoot &amp; click</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>"""


def test_elan(read, save):
    hoot = {"my y.wav": Clip((Event(1.5, 2.25, "hoot & click"),))}
    assert read(eaf(), "x.eaf") == read(eaf(origin=500), "x.eaf") == {"my y.wav": Clip((OWL,))}
    assert read(eaf(), "x.eaf", tier="how") == read(eaf(""), "x.eaf") == hoot
    with pytest.raises(InputError, match=":6: the annotation is not aligned"):
        read(eaf().replace('TIME_VALUE="1500"', ""), "x.eaf")
    save("", "x.flac")
    assert read(eaf(), "x.eaf") == {"x.flac": Clip((OWL,))}


def test_an_elan_subdivision_without_times_is_named_and_left_out(read, save):
    parts = """<TIER TIER_ID="notes" PARENT_REF="who"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="c" TIME_SLOT_REF1="t0" TIME_SLOT_REF2="loose">
<ANNOTATION_VALUE>hoo</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"""
    text = eaf().replace("</ANNOTATION_DOCUMENT>", parts)
    assert read_labels(save(text, "x.eaf"), warnings=(warnings := [])) == {"my y.wav": Clip((OWL,))}
    assert "tier notes is not read" in warnings[0]
    with pytest.raises(InputError, match="not aligned"):
        read(text, "x.eaf", tier="notes")


def test_label_studio_choices_under_any_name_are_not_lost(read):
    table = "annotation_id,annotator,audio,created_at,id,who / 1,1,a.wav,2024-05-01,1,owl"
    with pytest.raises(InputError, match="and who may hold the classes; set label_column"):
        read(table)
    assert read(table, label_column="who") == tags(a="owl")
    waiting = {"annotations": [], "drafts": [], "data": {"audio": "z" * 70_000 + ".wav"}}
    done = {"annotations": [{"result": [{"value": {"taxonomy": [["bird", "owl"]]}}]}], "data": {"a": "a.wav"}}
    assert read(json.dumps([waiting, done]), "all.json") == tags(a="owl")


def test_label_studio(read):
    region, url = (
        {"start": 1.5, "end": 2.25, "channel": 0, "labels": ["owl"]},
        "/data/upload/3/0a1b2c3d-x.wav",
    )
    done = {"result": [{"value": region}, {"value": {"start": 1.5, "end": 2.25, "choices": ["faint"]}}]}
    tasks = [
        {"annotations": [done, {"was_cancelled": True, "result": []}], "data": {"audio": url}},
        {"annotations": [{"result": []}], "data": {"url": "/data/local-files/?d=a%20b/quiet.wav"}},
        {"annotations": [{"result": [{"value": {"choices": ["fox"]}}]}], "data": {"audio": "tagged.wav"}},
        {"annotations": [], "predictions": [done], "data": {"audio": "not_done.wav"}},
    ]
    owl = {"x.wav": Clip((OWL,))}
    assert read(json.dumps(tasks), "all.json") == owl | {"a b/quiet.wav": Clip()} | tags(tagged="fox")
    assert (
        read(json.dumps([{"audio": url, "label": [region], "annotator": 1, "annotation_id": 1}]), "min.json")
        == owl
    )
    cell = json.dumps([region]).replace('"', '""')
    assert read(f'annotation_id,annotator,audio,id,label / 1,1,{url},1,"{cell}" / ,,y.wav,2,') == owl
    with pytest.raises(InputError, match="task 1 lacks the name of an audio file"):
        read(json.dumps([{"annotations": [done], "data": {"image": "a.png"}}]), "all.json")
