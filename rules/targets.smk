# A system's folder as a target. These rules have no output, as Snakemake would wipe a folder that is one.


def results_of(system):
    per_set = [f"{name}/{file}" for name in PLAN.reported for file in ("events.tsv", "scores.h5")]
    own = ["detector.sed", "metrics.json", "report.html"]
    results = [layout.of_system(system, file) for file in own + per_set]
    return results + [layout.PSEUDO_LABEL_QUALITY] * (bool(JUDGED) and system == "tcsed_ensemble")


for system in sorted(PLAN.systems.keys() - PLAN.labellers.keys() - {"tagger"}):
    for alias in (f"results/{system}", f"results/{system}/"):

        rule:
            name:
                alias
            input:
                results_of(system),
            message:
                f"Finished results/{system}"
