"""Label files in and out, one module per format. docs/formats.md describes them."""

from sedlib.data.labels.dcase import read_durations
from sedlib.data.labels.own_output import is_own_detections
from sedlib.data.labels.read import columns_used, merge_clips, read_labels
from sedlib.data.labels.recognise import is_label_file, looks_like_labels
from sedlib.data.labels.sidecars import LABEL_SUFFIXES, label_files_for
from sedlib.data.labels.write import FORMATS, format_labels, write_labels

__all__ = [
    "FORMATS",
    "LABEL_SUFFIXES",
    "columns_used",
    "format_labels",
    "is_label_file",
    "is_own_detections",
    "label_files_for",
    "looks_like_labels",
    "merge_clips",
    "read_durations",
    "read_labels",
    "write_labels",
]
