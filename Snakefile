# From audio and labels to a tuned, scored detector: `snakemake results/tcsed_ensemble --cores 8`.


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/completion.smk"
include: "rules/pretrained.smk"
include: "rules/training.smk"
include: "rules/tuning.smk"
include: "rules/pseudo_labels.smk"
include: "rules/evaluation.smk"
include: "rules/report.smk"
include: "rules/tables.smk"
include: "rules/comparison.smk"
include: "rules/targets.smk"
include: "rules/messages.smk"


# On a cluster these stay on the submitting host: they take seconds, or need the internet.
localrules:
    check_labels,
    classes,
    cnn14,
    comparison,
    detector,
    encoder,
    metrics,
    pseudo_label_quality,
    stage_scores,
    tables,


rule all:
    default_target: True
    input:
        results_of(PLAN.target),
    message:
        f"Finished results/{PLAN.target}"
