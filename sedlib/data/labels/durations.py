"""What `--durations` takes: a table, a folder of recordings, or one recording."""

from pathlib import Path

from sedlib.data.labels import read_durations
from sedlib.data.labels.renaming import renamed
from sedlib.data.records import Labels
from sedlib.util.errors import InputError
from sedlib.util.folders import find_audio, is_audio_name


def durations_of(labels: Labels, source: Path, owner: str = "the truth") -> dict[str, float]:
    """Each clip's seconds. Messages call the labels `owner`."""
    if source.is_dir() or is_audio_name(source.name):
        from sedlib.data.audio.reading import probe

        files = renamed(_recordings(source, labels), labels, source, owner)
        durations = {name: probe(file).duration for name, file in files.items() if name in labels}
    else:
        durations = renamed(read_durations(source), labels, source, owner)
    if missing := [name for name in labels if name not in durations]:
        raise InputError(f"{source}: lacks {len(missing)} of {owner}'s clips, such as {missing[0]}")
    return durations


def _recordings(source: Path, labels: Labels) -> dict[str, Path]:
    if not source.is_dir():
        return {source.name: source}
    named = {name: source / name for name in labels}
    if all(map(Path.is_file, named.values())):
        return named
    return {file.relative_to(source).as_posix(): file for file in find_audio(source)}
