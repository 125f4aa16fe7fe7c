# One rule for each pack of members. No parameter names the pack, so regrouping members reruns nothing.

from sedlib.jobs import own_code

if not workflow.remote_exec:
    with without_traceback():
        own_code.share([stage.method for stage in PLAN.stages.values()])


def training_files(stage, name):
    """What a stage reads of one training set, under the names that TrainingSet has for it."""
    paths = {"windows": stage.windows(name), "labels": stage.labels[name], **embeddings_for(stage, name)}
    if stage.teacher and stage.method.shares[name].needs_teacher:
        paths["soft_labels"] = layout.soft_labels(stage.teacher, name)
    return paths


def validation_files(stage):
    name = stage.selects_on
    features = layout.features(stage.front_end, name, stage.audio)
    return {"features": features, "labels": layout.true_labels(name), **embeddings_for(stage, name)}


def embeddings_for(stage, name):
    return {"embeddings": layout.embeddings(name, stage.audio)} if stage.method.embedding_seconds else {}


def training_message(stage, pack):
    members = ", ".join(f"{stage.name}/{member}" for member in pack)
    purpose = PLAN.comparison.purposes.get(stage.name)
    message = f"Train {members}: {stage.length} each" + (f" ({purpose})" if purpose else "")
    return message.replace("{", "{{").replace("}", "}}")  # Snakemake formats it once more


for stage in PLAN.stages.values():
    packs = stage.packs(RUN.gpus, CONFIG.compute.pack)
    settings = spec(
        "train",
        stage=stage.recipe_name,
        seed=CONFIG.seed + stage.seed_offset,
        is_round=stage.is_round,
        audio_settings=PLAN.audio[stage.audio],
        feature_settings=PLAN.front_ends[stage.front_end],
        **own_code.identity(stage.method),
    )
    training = {name: training_files(stage, name) for name in sorted(stage.labels)}
    validation = validation_files(stage)
    for pack in packs:

        rule:
            name:
                f"train_{stage.name}_{pack[0]}"
            input:
                sets=[path for one in (*training.values(), validation) for path in one.values()],
                classes=layout.CLASSES,
                statistics=layout.statistics(stage.front_end, stage.audio),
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
                spec=lambda w, settings=settings: settings,
                files=files_and(training=training, validation=validation),
            message:
                training_message(stage, pack)
            shell:
                command("train")
