# Pretrained networks and their embeddings. Files count by their content, so moving them reruns nothing.

from pathlib import Path

CHECKPOINT = CONFIG.cnn14.weights.expanduser() if isinstance(CONFIG.cnn14.weights, Path) else None


rule cnn14:
    input:
        layout.RECORDS,
    output:
        weights=layout.CNN14,
    log:
        "results/logs/cnn14.log",
    priority: 2
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("cnn14", content=content_of([CHECKPOINT]) if CHECKPOINT else "official"),
        files=files_and(checkpoint=CHECKPOINT, url=CONFIG.cnn14.url),
    message:
        "Get CNN14's pretrained weights"
    shell:
        command("cnn14")


rule encoder:
    input:
        layout.RECORDS,
    output:
        encoder=layout.encoder("{variant}"),
    log:
        "results/logs/encoder{variant}.log",
    priority: 2
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec(
            "encoder",
            layers=CONFIG.encoder.layers,
            hop_seconds=CONFIG.encoder.hop_seconds,
            audio=PLAN.audio[w.variant],
            **encoder_identity(w.variant),
        ),
        files=files_and(source=CONFIG.encoder.name),
    message:
        "Get the pretrained encoder"
    shell:
        command("encoder")


rule embeddings:
    input:
        audio=rules.resample.output.audio,
        encoder=layout.encoder("{variant}"),
    output:
        embeddings=layout.embeddings("{name}", "{variant}"),
    log:
        "results/logs/{name}/embeddings{variant}.log",
    conda:
        ENVIRONMENT
    threads: RUN.threads(2)
    resources:
        gpu=GPU,
    params:
        spec=lambda w: spec("embeddings"),
        files=files,
    message:
        "Compute the embeddings of {wildcards.name}"
    shell:
        command("embeddings")
