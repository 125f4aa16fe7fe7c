# From the user's files to checked tables, resampled audio and features.


rule demo_sounds:
    input:
        layout.RECORDS,
    output:
        tables=[str(layout.DEMO / one.labels) for one in PLAN.data.sets.values() if PLAN.is_demo],
        truths=[str(path) for path in PLAN.truths.values() if PLAN.is_demo],
    log:
        "results/logs/demo_sounds.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("demo_sounds", settings=CONFIG.demo),
        files=files,
    message:
        "Generate the demo's sounds"
    shell:
        command("demo_sounds")


rule check_audio:
    input:
        lambda w: rules.demo_sounds.output.tables if PLAN.is_demo else layout.RECORDS,
    output:
        clips=layout.of_set("{name}", "clips.tsv"),
    log:
        "results/logs/{name}/check_audio.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("check_audio", channel=CONFIG.audio.channel, content=RUN.audio_identity(w.name)),
        files=files,
    message:
        "Check the audio of {wildcards.name}"
    shell:
        command("check_audio")


rule check_labels:
    input:
        clips=rules.check_audio.output.clips,
    output:
        labels=layout.true_labels("{name}"),
        findings=layout.of_set("{name}", "findings.json"),
    log:
        "results/logs/{name}/check_labels.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("check_labels", content=RUN.labels_identity(w.name)),
        files=files,
    message:
        "Check the labels of {wildcards.name}"
    shell:
        command("check_labels")


rule classes:
    input:
        labels=[layout.true_labels(one.name) for one in PLAN.with_role("train") if one.kind != "unlabelled"],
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
        clips=rules.check_audio.output.clips,
    output:
        audio=layout.of_set("{name}", "audio.h5"),
    log:
        "results/logs/{name}/resample.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("resample", settings=CONFIG.audio, content=RUN.audio_identity(w.name)),
        files=files,
    message:
        "Resample {wildcards.name}"
    shell:
        command("resample")


rule features:
    input:
        audio=rules.resample.output.audio,
    output:
        features=layout.features("{front_end}", "{name}"),
    log:
        "results/logs/{name}/features_{front_end}.log",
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
        features=[layout.features("{front_end}", one.name) for one in PLAN.with_role("train")],
    output:
        statistics=layout.statistics("{front_end}"),
    log:
        "results/logs/statistics_{front_end}.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("feature_statistics"),
        files=files,
    message:
        "Compute the statistics of the training features"
    shell:
        command("feature_statistics")
