"""`sedlib check`: the settings and the data, before any training."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sedlib.util.errors import InputError

if TYPE_CHECKING:
    from sedlib.config.settings import Config
    from sedlib.data.corpus.findings import Findings


def check(
    folder: Annotated[
        Path, Argument(metavar="[DIR]", help="The project's folder.", show_default=False)
    ] = Path(),
    every: Annotated[bool, Option("--all", help="List every warning, also those that repeat.")] = False,
) -> None:
    """Check the settings, decode every recording, and list all faults in the data."""
    from contextlib import chdir

    from sedlib.config.load import load_config
    from sedlib.data.corpus.findings import Findings, condensed
    from sedlib.data.corpus.summary import printable
    from sedlib.recipes.plan import Plan

    config = load_config(folder / "config.yaml")
    with chdir(folder):
        is_demo = not (config.data.root or config.data.sets)
        findings, notes = (Findings(), []) if is_demo else _check_data(config)
        try:
            plan = Plan(config)
            notes += plan.notes
            findings.warnings.extend(plan.comparison.warnings)
            findings.errors.extend(plan.comparison.faults)
            if any(stage.method.code for stage in plan.stages.values()):
                from sedlib.recipes.trial import own_code_faults  # which brings in torch

                findings.errors.extend(own_code_faults(plan))
        except InputError as error:
            findings.errors.extend(str(error).splitlines())
    if is_demo:
        notes = ["no data is named, so the demo's sounds will be generated", *notes]
    errors, warnings = (list(dict.fromkeys(messages)) for messages in (findings.errors, findings.warnings))
    warnings = warnings if every else condensed(warnings)
    for title, messages in {"note": notes, "warning": warnings, "error": errors}.items():
        for message in messages:
            print(f"{title}: {printable(message)}")
    totals = f"errors: {len(errors)}, warnings: {len(warnings)}"
    if errors:
        raise InputError(f"the project is not ready ({totals})")
    print(f"Ready for `sedlib run` ({totals}).")


def _check_data(config: "Config") -> tuple["Findings", list[str]]:
    """Print the tables, and return the findings and the notes."""
    from sedlib.data.corpus import survey
    from sedlib.data.corpus.check import Findings, check_audio, check_corpus, check_labels
    from sedlib.data.corpus.sets import read_all, reader_of, with_validation
    from sedlib.data.corpus.summary import Hours, class_table, set_table
    from sedlib.recipes import layout
    from sedlib.util.folders import unreadable_in

    reader = reader_of(config.data, config.classes)
    sets, hours = read_all(reader), {}
    findings = Findings(warnings=survey.left_out(reader, sets))
    classes = {label for dataset in sets.values() for label in dataset.classes}
    findings.warnings.extend(unreadable_in(*(dataset.folder for dataset in sets.values())))
    band = config.features.low_hz, config.features.high_hz or config.audio.sample_rate / 2
    try:
        sets = with_validation(sets, config.data)
    except InputError as error:
        findings.errors.extend(str(error).splitlines())
    for name, dataset in sets.items():
        durations, of_audio = check_audio(
            dataset, config.data, decode=True, channel=config.audio.channel, band=band
        )
        labels, of_labels = check_labels(dataset, durations)
        findings += of_audio + of_labels
        sets[name] = replace(dataset, labels=dataset.labels | labels)
        hours[name] = Hours.of(dataset.part_labels(labels), dataset.part_durations(durations), classes)
    print(set_table(sets, hours), class_table(sets, hours), "", sep="\n\n", end="")
    return findings + check_corpus(sets, layout.DIGESTS), list(survey.notes(reader, sets))
