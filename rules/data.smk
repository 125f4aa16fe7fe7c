# From the user's files to checked tables, resampled audio and features.

from sedlib.jobs.snapshot import Snapshot

DATA = Snapshot(PLAN.datasets, CONFIG.demo, CONFIG.classes)


# The second paper's extra sets are generated apart, so that the first paper does not wait for them.
for batch, names in {
    "demo_sounds": PLAN.sets.keys() - PLAN.sets.extras,
    "extra_sounds": PLAN.sets.extras,
}.items():
    if PLAN.is_demo and names:
        sounds = CONFIG.demo.of_sets(sorted(names))

        rule:
            name:
                batch
            input:
                layout.RECORDS,
            output:
                tables=[demo_table(name) for name in sounds.clips],
                truths=[str(PLAN.truths[name]) for name in sounds.clips if name in PLAN.truths],
            log:
                f"results/logs/{batch}.log",
            localrule: True
            conda:
                ENVIRONMENT
            params:
                spec=lambda w, sounds=sounds: spec("demo_sounds", settings=sounds),
                files=files,
            message:
                "Generate the demo's sounds"
            shell:
                command("demo_sounds")


rule check_audio:
    input:
        lambda w: demo_table(w.name) if PLAN.is_demo else layout.RECORDS,
    output:
        clips=layout.of_set("{name}", "clips.tsv"),
    log:
        "results/logs/{name}/check_audio.log",
    wildcard_constraints:
        name=one_of(PLAN.recorded),
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("check_audio", channel=CONFIG.audio.channel, content=DATA.audio(w.name)),
        files=files,
    message:
        "Check the audio of {wildcards.name}"
    shell:
        command("check_audio")


rule check_labels:
    input:
        clips=layout.of_set("{name}", "clips.tsv"),
    output:
        labels=layout.true_labels("{name}"),
        findings=layout.of_set("{name}", "findings.json"),
    log:
        "results/logs/{name}/check_labels.log",
    wildcard_constraints:
        name=one_of(PLAN.recorded - PLAN.completion.kinds.keys()),
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("check_labels", content=DATA.labels(w.name)),
        files=files,
    message:
        "Check the labels of {wildcards.name}"
    shell:
        command("check_labels")


rule classes:
    input:
        labels=[
            layout.true_labels(one.name) for one in PLAN.sets.with_role("train") if one.kind != "unlabelled"
        ],
    output:
        classes=layout.CLASSES,
    log:
        "results/logs/classes.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("classes"),
        files=files,
    message:
        "List the classes"
    shell:
        command("classes")


rule resample:
    input:
        clips=layout.of_set("{name}", "clips.tsv"),
    output:
        audio=layout.audio("{name}", "{variant}"),
    log:
        "results/logs/{name}/resample{variant}.log",
    wildcard_constraints:
        name=one_of(PLAN.recorded),
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("resample", settings=PLAN.audio[w.variant], content=DATA.audio(w.name)),
        files=files,
    message:
        "Resample {wildcards.name}"
    shell:
        command("resample")


rule features:
    input:
        audio=layout.audio("{name}", "{variant}"),
    output:
        features=layout.features("{front_end}", "{name}", "{variant}"),
    log:
        "results/logs/{name}/features_{front_end}{variant}.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("features", settings=PLAN.front_ends[w.front_end]),
        files=files,
    message:
        "Compute the features of {wildcards.name}"
    shell:
        command("features")


rule feature_statistics:
    input:
        stores=lambda w: [
            (
                layout.features(w.front_end, one.name, w.variant)
                if uses_band_statistics(w)
                else layout.audio(one.name, w.variant)
            )
            for one in PLAN.sets.with_role("train")
        ],
    output:
        statistics=layout.statistics("{front_end}", "{variant}"),
    log:
        "results/logs/statistics_{front_end}{variant}.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("feature_statistics", of_bands=uses_band_statistics(w)),
        files=files,
    message:
        "Compute the statistics of the training features"
    shell:
        command("feature_statistics")
