# Detections and metrics of a tuned system.


rule evaluate:
    input:
        raw=lambda w: system_of(w).raw_scores(w.name),
        tuning=rules.tune.output.tuning,
        labels=layout.true_labels("{name}"),
    output:
        events=layout.of_system("{system}", "{name}/events.tsv"),
        scores=layout.of_system("{system}", "{name}/scores.h5"),
        metrics=layout.of_system("{system}", "{name}/metrics.json"),
    log:
        "results/logs/{system}/evaluate_{name}.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("evaluate", timed=PLAN.sets.is_timed(w.name)),
        files=files,
    message:
        "Evaluate {wildcards.system} on {wildcards.name}"
    shell:
        command("evaluate")


rule official_psds:
    input:
        scores=rules.evaluate.output.scores,
        labels=layout.true_labels("{name}"),
    output:
        official=layout.of_system("{system}", "{name}/psds_eval.json"),
    log:
        "results/logs/{system}/official_psds_{name}.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("official_psds"),
        files=files,
    message:
        "Check {wildcards.system} on {wildcards.name} with psds_eval"
    shell:
        command("official_psds")


rule metrics:
    input:
        entries=[layout.of_system("{system}", f"{name}/metrics.json") for name in PLAN.sets.reported],
        officials=[
            layout.of_system("{system}", f"{name}/psds_eval.json")
            for name in PLAN.sets.reported
            if has_official_extra() and PLAN.sets.is_timed(name)
        ],
    output:
        metrics=layout.of_system("{system}", "metrics.json"),
    log:
        "results/logs/{system}/metrics.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("metrics"),
        files=files,
    message:
        "Gather the metrics of {wildcards.system}"
    shell:
        command("metrics")


rule stage_scores:
    input:
        entries=[
            layout.of_system(one, f"{name}/metrics.json")
            for one in PLAN.lineage
            for name in PLAN.sets.reported
        ],
    output:
        table=layout.STAGE_SCORES,
    log:
        "results/logs/stage_scores.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("stage_scores"),
        files=files,
    message:
        "Tabulate the scores of every stage"
    shell:
        command("stage_scores")
