# A system's report.html. Versions and times are read by the job, so they rerun nothing.

import hashlib

from sedlib.recipes.provenance import Provenance

TEMPLATES = sorted((layout.PACKAGE / "report" / "templates").glob("*.*"))
TEMPLATES_HASH = hashlib.sha256(b"".join(path.read_bytes() for path in TEMPLATES)).hexdigest()[:16]


rule report:
    input:
        unpack(lambda w: Provenance(PLAN, system_of(w)).inputs()),
        metrics=rules.metrics.output.metrics,
        tuning=rules.tune.output.tuning,
        labels=[layout.true_labels(name) for name in PLAN.sets.reported],
        used_labels=lambda w: [layout.true_labels(name) for name in Provenance(PLAN, system_of(w)).sets],
        events=[layout.of_system("{system}", f"{name}/events.tsv") for name in PLAN.sets.reported],
        scores=[layout.of_system("{system}", f"{name}/scores.h5") for name in PLAN.sets.reported],
        audio=[layout.audio(name) for name in PLAN.sets.reported],
    output:
        report=layout.of_system("{system}", "report.html"),
    log:
        "results/logs/{system}/report.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("report", templates=TEMPLATES_HASH, **Provenance(PLAN, system_of(w)).settings()),
        files=files,
    message:
        "Write the report of {wildcards.system}"
    shell:
        command("report")
