"""`sedlib init`: a project folder with a config."""

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from sedlib.util.files import write_text
from sedlib.util.overwriting import require_new

if TYPE_CHECKING:
    from sedlib.data.corpus.dataset import Dataset
    from sedlib.data.corpus.reading import SetReader

SHOWN_WARNINGS = 10


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The project's folder, made if need be.")],
    data: Annotated[
        Path | None, Option(metavar="ROOT", help="The folder of your audio and labels. Without it: the demo.")
    ] = None,
    preset: Annotated[
        Literal["demo", "laptop", "best", "paper"] | None,
        Option(help="Default for your own data: best with a GPU that works, else laptop."),
    ] = None,
) -> None:
    """Find your audio and labels, and write DIR/config.yaml."""
    from sedlib.util.gpus import visible_gpus

    config = folder / "config.yaml"
    require_new(config, "edit it, or choose another folder")
    has_gpu = bool(visible_gpus())
    fault = _gpu_fault() if has_gpu else None
    preset = preset or ("demo" if data is None else "best" if has_gpu and not fault else "laptop")
    text = f"preset: {preset} # demo, laptop, best or paper; any other key overrides it\n"
    if fault:
        print(f"warning: {fault}")
        if preset in ("demo", "laptop"):  # the others would take days on a CPU
            text += "compute: {gpus: 0} # delete this line once PyTorch can use the GPU\n"
    write_text(config, text + (_survey(data.expanduser().resolve(), folder.resolve()) if data else ""))
    print(f"Wrote {config} with the preset {preset}. In that folder, run `sedlib check`, then `sedlib run`.")


def _gpu_fault() -> str | None:
    from sedlib.util.hardware import first_gpu_fault

    return first_gpu_fault()


def _survey(root: Path, project: Path) -> str:
    """Print what lies under `root`, and return the config's lines about it."""
    from sedlib.config.data import DataSettings
    from sedlib.data.corpus.sets import read_all, reader_of, with_validation
    from sedlib.data.corpus.summary import printable, set_table
    from sedlib.util.folders import unreadable_in

    data = DataSettings(root=root)
    found = read_all(reader := reader_of(data))
    faults = [fault for dataset in found.values() for fault in dataset.faults]
    sets = found if faults else with_validation(found, data)  # a setting may yet cure the faults
    print(f"Found under {root}:\n\n{set_table(sets)}\n")
    _print_remarks(reader, sets, faults)
    for message in unreadable_in(root):
        print(f"warning: {printable(message)}")
    lines = [
        "\n# classes: [owl, wren] # detect only these; all other labels are then other sounds",
        "data:",
        "  " + _yaml({"root": str(root.relative_to(project) if root.is_relative_to(project) else root)}),
        "  # labelled: some # if only some of the calls are marked; all, if every one is",
        "  # skip_missing: true # go on without listed recordings that are missing",
        *(["  # label_options: {label_column: Species} # see docs/formats.md"] if faults else []),
        "  # These sets are found at every start. Uncomment them to change them (docs/data.md).",
        textwrap.indent(_set_lines(reader, found), "  # "),
    ]
    return "\n".join(lines) + "\n" + _advice(sets)


def _print_remarks(reader: "SetReader", sets: Mapping[str, "Dataset"], faults: list[str]) -> None:
    from sedlib.data.corpus import survey
    from sedlib.data.corpus.check import training_classes
    from sedlib.data.corpus.findings import condensed
    from sedlib.data.corpus.summary import printable

    remarks = [f"Classes {survey.listed(training_classes(sets))}", *survey.notes(reader, sets)]
    if any(dataset.missing for dataset in sets.values()):
        remarks.append("Some listed recordings are missing. Add them, or set skip_missing in the config.")
    if faults:
        remarks.append(
            f"Faults in the labels: {len(faults)}, all listed by `sedlib check`. The first: {faults[0]}"
        )
    own = [warning for dataset in sets.values() for warning in dataset.warnings]
    warnings = condensed([*survey.left_out(reader, sets), *own])
    remarks += [f"warning: {warning}" for warning in warnings[:SHOWN_WARNINGS]]
    if warnings[SHOWN_WARNINGS:]:
        remarks.append("`sedlib check` lists more warnings.")
    print(*map(printable, remarks), sep="\n")


def _set_lines(reader: "SetReader", found: Mapping[str, "Dataset"]) -> str:
    places = {name: place for name, place in reader.sets.items() if name in found}
    dumps = {name: place.model_dump(mode="json", exclude_defaults=True) for name, place in places.items()}
    return "\n".join(["sets:", *(f"  {_yaml({name: dump}, inline=True)}" for name, dump in dumps.items())])


def _advice(sets: Mapping[str, "Dataset"]) -> str:
    from sedlib.data.corpus.advice import advise

    if (advice := advise(sets)) is None:
        return ""
    reason = f"16 kHz and clips of 10 s do not suit this data: {' and '.join(advice.reasons)}."
    settings = "\n".join(_yaml({key: values}, inline=True) for key, values in advice.settings.items())
    print(f"{reason} The config has these settings instead; review them.\n{textwrap.indent(settings, '  ')}")
    return f"\n# {reason}\n# Delete these lines to return to the preset's values.\n{settings}\n"


def _yaml(entry: dict[str, Any], inline: bool = False) -> str:
    """One key and its value on one line."""
    import yaml

    text = yaml.safe_dump(
        entry, default_flow_style=inline, sort_keys=False, allow_unicode=True, width=1 << 20
    )
    return text.strip()[1:-1] if inline else text.strip()
