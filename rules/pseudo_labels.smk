# Pseudo labels for what the true labels leave open, and their quality where the truth was withheld.


rule pseudo_label:
    input:
        unpack(lambda w: networks_of(system_of(w))),
        unpack(
            lambda w: {} if PLAN.sets[w.name].kind == "unlabelled" else {"truth": layout.true_labels(w.name)}
        ),
        unpack(lambda w: input_stores(system_of(w), w.name)),
        tuning=rules.tune.output.tuning,
    output:
        table=layout.of_system("{system,(?:variants/)?pseudo_labels/[^/]+}", "{name}.tsv"),
    log:
        "results/logs/{system}/label_{name}.log",
    conda:
        ENVIRONMENT
    threads: RUN.threads(2)
    resources:
        gpu=GPU,
    params:
        spec=lambda w: spec(
            "pseudo_label", PLAN.network_modules(system_of(w)), criterion=PLAN.labellers[w.system].criterion
        ),
        files=files,
    message:
        "Label {wildcards.name} for {wildcards.system}"
    shell:
        command("pseudo_label")


rule soft_label:
    input:
        unpack(lambda w: input_stores(system_of(w), w.name)),
        members=lambda w: list(system_of(w).members),
    output:
        labels=layout.soft_labels("{system}", "{name}"),
    log:
        "results/logs/{system}/soft_label_{name}.log",
    conda:
        ENVIRONMENT
    threads: RUN.threads(2)
    resources:
        gpu=GPU,
    params:
        spec=lambda w: spec("soft_label", PLAN.network_modules(system_of(w))),
        files=files,
    message:
        "Label each frame of {wildcards.name} with {wildcards.system}"
    shell:
        command("soft_label")


JUDGED = [
    (table, name, labeller.criterion)
    for labeller in PLAN.own.labellers
    for name, table in labeller.tables.items()
    if name in PLAN.truths and labeller.criterion != "tags"
]


rule pseudo_label_quality:
    input:
        tables=[table for table, _, _ in JUDGED],
        truths=[str(PLAN.truths[name]) for _, name, _ in JUDGED if PLAN.is_demo],
        stores=[layout.audio(name) for _, name, _ in JUDGED],
    output:
        quality=layout.PSEUDO_LABEL_QUALITY,
    log:
        "results/logs/pseudo_label_quality.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec(
            "pseudo_label_quality",
            criteria=[criterion for _, _, criterion in JUDGED],
            content=list(map(DATA.truth, sorted({name for _, name, _ in JUDGED}))),
        ),
        files=files,
    message:
        "Score the pseudo labels against the withheld truth"
    shell:
        command("pseudo_label_quality")
