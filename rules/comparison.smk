# The experiments side by side. Their stages and systems are part of the plan, so the other rules make them.

COMPARISON = PLAN.comparison


rule comparison:
    input:
        entries=COMPARISON.entries,
    output:
        markdown=layout.comparison("table.md"),
        csv=layout.comparison("table.csv"),
        runs=layout.comparison("runs.csv"),
        plot=layout.comparison("plot.svg"),
    log:
        "results/logs/comparison.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec(
            "comparison",
            rows=COMPARISON.rows,
            seeds=COMPARISON.seeds,
            scored_on=COMPARISON.set,
            notes=[*COMPARISON.notes, *COMPARISON.warnings],
        ),
        files=files,
    message:
        "Compare the experiments"
    shell:
        command("comparison")
