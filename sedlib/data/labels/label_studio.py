"""Label Studio's exports of audio tasks: JSON, JSON-MIN and CSV."""

import csv
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from sedlib.data.labels import titles
from sedlib.data.labels.collector import MAX_BYTES, Collector, Unreadable
from sedlib.data.labels.markup import parse_json
from sedlib.data.labels.table import Start, Table, column_key
from sedlib.data.records import Clip
from sedlib.util.folders import is_audio_name

Task = dict[str, Any]

_UPLOADED = re.compile(r"^.*/upload/(?:\d+/)?(?:[0-9a-f]{8}-)?")
_LOCAL = re.compile(r"^.*/data/local-files/?\?d=")
_REGIONS = re.compile(r'\[\{\s*"+(start|end|channel|labels)"+:')
_FLAT_KEYS = {"annotationid", "annotator"}
_OWN_FIELDS = {"id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement"}
_CHOICE_KEYS = ("choice", "choices", "topic", *titles.CLASS, *titles.OTHER_CLASS)


def is_json(head: str) -> bool:
    keys = set(re.findall(r'"(\w{1,20})"\s*:', head))
    is_full = not keys.isdisjoint(("result", "drafts")) and not keys.isdisjoint(
        ("annotations", "completions")
    )
    return (is_full and "namespace" not in keys) or keys >= {"annotation_id", "annotator"}


def is_header(start: Start, head: str) -> bool:
    keys = set(start.keys)
    is_export = keys >= _FLAT_KEYS | {"id"} or ("audio" in keys and _REGIONS.search(head))
    return bool(is_export) and not any(map(titles.time_title, keys))


def read_json(collector: Collector) -> None:
    tasks = parse_json(collector.read_text())
    tasks = tasks if isinstance(tasks, list) else [tasks]
    for number, task in enumerate(tasks, 1):
        _read_task(task, f"task {number}", None, collector)
    _require_choices((key for task in tasks if _is_flat(task) for key in _text_fields(task)), collector)


def read_csv(header: Start, text: str, collector: Collector) -> None:
    csv.field_size_limit(MAX_BYTES)  # a cell holds all regions of a recording
    table, fields = Table.below(header, text, collector), set[str]()
    for row, line in enumerate(table.lines):
        try:
            cells = {column.title: column.cells[row] for column in table.columns}
            task = {
                key: parse_json(cell) if cell.startswith(("[{", "{")) else cell for key, cell in cells.items()
            }
        except Unreadable as error:
            collector.fault(error.args[0], line)
        else:
            _read_task(task, "the task", line, collector)
            fields |= _text_fields(task)
    _require_choices(fields, collector)


def _is_flat(task: object) -> bool:
    return isinstance(task, dict) and "data" not in task


def _text_fields(task: Task) -> set[str]:
    """Those that may hold a choice. A control has the name that the project's author gave it."""
    return {
        key
        for key, field in task.items()
        if isinstance(field, str) and field and key not in _OWN_FIELDS and not _audio_path(field)
    }


def _require_choices(fields: Iterable[str], collector: Collector) -> None:
    """Choices under an unknown name must not leave all recordings as negatives."""
    is_empty = collector.events and all(clip == Clip() for clip in collector.labels.values())
    if is_empty and not collector.option("label_column") and (names := sorted(set(fields))):
        raise Unreadable(
            f"no task has regions, and {' or '.join(names)} may hold the classes; set label_column"
        )


def _read_task(task: Task, place: str, line: int | None, collector: Collector) -> None:
    collector.as_played = True
    try:
        is_full = "data" in task and ("annotations" in task or "completions" in task)
        annotations = _full_annotations(task) if is_full else _flat_annotations(task, collector)
        if not annotations:  # nobody has labelled it
            return
        name = _recording(task["data"] if is_full else task)
        if len(annotations) > 1 or name in collector.events:
            collector.warn("some recordings have several annotations, which were joined")
        collector.add_clip(name)
        for values in annotations:
            for value in values:
                _add(value, name, line, collector)
    except LookupError as error:
        collector.fault(f"{place} lacks {error.args[0]}", line)
    except (AttributeError, OverflowError, TypeError, ValueError):
        collector.fault(
            f"{place} is not one of Label Studio's, with regions in seconds and labels as text", line
        )


def _full_annotations(task: Task) -> list[list[Task]]:
    """The values of each. Those marked as ground truth, if there are any; never predictions."""
    made = [
        one
        for one in task.get("annotations") or task.get("completions") or []
        if not one.get("was_cancelled")
    ]
    chosen = [one for one in made if one.get("ground_truth")] or made
    return [[result["value"] for result in one["result"] if "value" in result] for one in chosen]


def _flat_annotations(task: Task, collector: Collector) -> list[list[Task]]:
    """JSON-MIN and CSV have a row for each annotation, and a field for each control of the page."""
    if "annotation_id" in task and task["annotation_id"] in (None, ""):
        return []
    chosen, values = collector.option("label_column"), []
    for key, field in task.items():
        if isinstance(field, dict):
            values.append(field)
        elif isinstance(field, list):
            values += [value for value in field if isinstance(value, dict)]
        elif field and (key == chosen or column_key(key) in _CHOICE_KEYS):
            values.append({"choices": [field]})
    return [values]


def _recording(data: Task) -> str:
    """Without the folder and the prefix that Label Studio gives to an upload."""
    urls = (value for value in data.values() if isinstance(value, str))
    for url in urls:
        if path := _audio_path(url):
            return _UPLOADED.sub("", unquote(re.sub(r"^\w+://", "/", path)))
    raise LookupError("the name of an audio file")


def _audio_path(url: str) -> str | None:
    path = _LOCAL.sub("", url).partition("?")[0]
    return path if is_audio_name(path) else None


def _add(value: Task, name: str, line: int | None, collector: Collector) -> None:
    """Choices and text that belong to a region describe it, and are no classes."""
    if "start" not in value:
        for label in [*value.get("choices", ()), *(branch[-1] for branch in value.get("taxonomy", ()))]:
            collector.add_untimed(name, label.strip())
    elif "labels" in value or value.keys() <= {"start", "end", "channel"}:
        channel = int(value["channel"]) + 1 if "channel" in value else None
        for label in value.get("labels") or [""]:
            collector.add(
                name, float(value["start"]), float(value["end"]), label.strip(), line=line, channel=channel
            )
