# A system's folder as a target. These rules have no output, as Snakemake would wipe a folder that is one.

from sedlib.util.errors import InputError


def results_of(system):
    per_set = [f"{name}/{file}" for name in PLAN.sets.reported for file in ("events.tsv", "scores.h5")]
    own = ["detector.sed", "metrics.json", "report.html"]
    if system == "compact" and not CONFIG.compact.own_network:  # not every network can be exported
        own.append("detector.onnx")
    results = [layout.of_system(system, file) for file in own + per_set]
    if layout.as_published(system) in PLAN.systems:
        results.append(layout.of_system(layout.as_published(system), "metrics.json"))
    return results + [layout.PSEUDO_LABEL_QUALITY] * (bool(JUDGED) and system == "tcsed_ensemble")


def prepared_sets():
    """What `Project.open` reads."""
    sets = [file for name in PLAN.sets.keys() - PLAN.sets.extras for file in PLAN.prepared_files(name)]
    return [layout.CLASSES, layout.statistics("default"), *sorted(sets)]


def files_of(target):
    if target in PLAN.unavailable:
        with without_traceback():
            raise InputError(f"results/{target} cannot be made: {PLAN.unavailable[target]}")
    if target == "features":
        return prepared_sets()
    if target == "comparison":
        return rules.comparison.output
    return rules.tables.output if target == "tables" else results_of(target)


SYSTEMS = {system.name for system in PLAN.own.systems} - {"tagger"}


for target in sorted({*SYSTEMS, *PLAN.unavailable, "tables", "comparison", "features"}):
    for alias in (f"results/{target}", f"results/{target}/"):

        rule:
            name:
                alias
            input:
                lambda w, target=target: files_of(target),
            message:
                f"Finished results/{target}"
