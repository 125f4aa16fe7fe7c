# One rule for each pack of members. No parameter names the pack, so regrouping members reruns nothing.

for stage in PLAN.stages.values():
    packs = stage.packs(RUN.gpus, CONFIG.compute.pack)
    training = spec(
        "train",
        modules=stage.method.modules,
        stage=stage.name,
        seed=CONFIG.seed,
        method=stage.method,
        audio_settings=CONFIG.audio,
        feature_settings=PLAN.front_ends[stage.front_end],
    )
    for pack in packs:

        rule:
            name:
                f"train_{stage.name}_{pack[0]}"
            input:
                windows=[stage.windows(name) for name in sorted(stage.labels)],
                labels=[stage.labels[name] for name in sorted(stage.labels)],
                validation_features=layout.features(stage.front_end, stage.selects_on),
                validation_labels=layout.true_labels(stage.selects_on),
                classes=layout.CLASSES,
                statistics=layout.statistics(stage.front_end),
                embeddings=[
                    layout.embeddings(name)
                    for name in [*sorted(stage.labels), stage.selects_on]
                    if stage.method.embedding_seconds
                ],
                soft_labels=stage.soft_labels,
                pretrained=list(stage.pretrained),
            output:
                members=[layout.member(stage.name, member) for member in pack],
            log:
                f"results/logs/{stage.name}/train_{pack[0]}.log",
            priority: 1
            conda:
                ENVIRONMENT
            threads: RUN.threads(len(packs) * stage.concurrent)
            resources:
                gpu=GPU,
                mem_mb=lambda w, attempt: 8000 * min(attempt, 2),
                runtime=240,
            params:
                spec=lambda w, training=training: training,
                files=files,
            message:
                f"Train {', '.join(f'{stage.name}/{member}' for member in pack)}: {stage.length} each"
            shell:
                command("train")
