# What labels leave unsaid: mixtures give short clips an onset, and a first model finds the rest.

for mixed in PLAN.mixed.values():

    rule:
        name:
            f"mix_{mixed.name}"
        input:
            layout.RECORDS,
        output:
            audio=[layout.audio(mixed.name, variant) for variant in PLAN.audio],
            clips=layout.of_set(mixed.name, "clips.tsv"),
            labels=layout.true_labels(mixed.name),
            findings=layout.of_set(mixed.name, "findings.json"),
        log:
            f"results/logs/{mixed.name}/mix.log",
        conda:
            ENVIRONMENT
        params:
            spec=lambda w, mixed=mixed: spec(
                "mix",
                role=mixed.role,
                sources=mixed.sources,
                settings=list(PLAN.audio.values()),
                content=[(DATA.audio(name), DATA.labels(name)) for name in mixed.sources],
            ),
            files=files,
        message:
            f"Mix the clips of the class folders into backgrounds, as the set {mixed.name}"
        shell:
            command("mix")


if PLAN.completion.kinds:

    use rule check_labels as check_given_labels with:
        output:
            labels=layout.given_labels("{name}"),
            findings=layout.of_set("{name}", "findings.json"),
        wildcard_constraints:
            name=one_of(PLAN.completion.kinds),

    rule first_model:
        input:
            given=[layout.given_labels(name) for name in PLAN.completion.kinds],
            features=[layout.features("default", name) for name in PLAN.completion.kinds],
        output:
            labels=[layout.true_labels(name) for name in PLAN.completion.kinds],
            notes=layout.FIRST_MODEL,
        log:
            "results/logs/first_model.log",
        conda:
            ENVIRONMENT
        params:
            spec=lambda w: spec("first_model", kinds=PLAN.completion.kinds),
            files=files,
        message:
            "Listen to what the labels leave out"
        shell:
            command("first_model")
