# From networks to raw scores, and from validation scores to a tuned detector.


rule score:
    input:
        unpack(lambda w: networks_of(system_of(w))),
        unpack(lambda w: input_stores(system_of(w), w.name)),
    output:
        raw=layout.of_system("{system}", "{name}/raw.h5"),
    log:
        "results/logs/{system}/score_{name}.log",
    conda:
        ENVIRONMENT
    threads: RUN.threads(2)
    resources:
        gpu=GPU,
    params:
        spec=lambda w: spec("score", PLAN.network_modules(system_of(w)), score_types=system_of(w).score_types),
        files=files,
    message:
        "Score {wildcards.name} with {wildcards.system}"
    shell:
        command("score")


rule tune:
    input:
        unpack(
            lambda w: {
                key: path for key, path in networks_of(system_of(w)).items() if key == "tagger_tuning"
            }
        ),
        raw=lambda w: system_of(w).raw_scores(system_of(w).tunes_on),
        labels=lambda w: layout.true_labels(system_of(w).tunes_on),
        training_labels=[
            layout.true_labels(one.name) for one in PLAN.sets.with_role("train") if one.kind == "strong"
        ],
    output:
        tuning=layout.of_system("{system}", "tuning.json"),
    log:
        "results/logs/{system}/tune.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec(
            "tune",
            grid=system_of(w).searched,
            criteria=system_of(w).criteria,
            kind=PLAN.sets[system_of(w).tunes_on].kind,
            fixed_median=system_of(w).fixed_median,
        ),
        files=files,
    message:
        "Tune {wildcards.system}"
    shell:
        command("tune")


rule detector:
    input:
        unpack(lambda w: networks_of(system_of(w))),
        unpack(lambda w: {"encoder": layout.encoder(system_of(w).audio)} if system_of(w).embedded else {}),
        tuning=rules.tune.output.tuning,
    output:
        detector=layout.of_system("{system}", "detector.sed"),
    log:
        "results/logs/{system}/detector.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("detector"),
        files=files,
    message:
        "Write the detector file of {wildcards.system}"
    shell:
        command("detector")


rule export_onnx:
    input:
        detector=rules.detector.output.detector,
    output:
        onnx=layout.of_system("{system}", "detector.onnx"),
    log:
        "results/logs/{system}/export_onnx.log",
    wildcard_constraints:
        system="compact",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec(
            "export_onnx",
            [*PLAN.network_modules(system_of(w)), "sedlib.models.kernels.onnx_gru"],
        ),
        files=files,
    message:
        "Export {wildcards.system} to ONNX"
    shell:
        command("export_onnx")
