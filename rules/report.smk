# A system's report.html. Versions and times are read by the job, so they rerun nothing.

import hashlib

TEMPLATES = sorted((layout.PACKAGE / "report" / "templates").glob("*.*"))
TEMPLATES_HASH = hashlib.sha256(b"".join(path.read_bytes() for path in TEMPLATES)).hexdigest()[:16]


def rounds_of(system):
    """The systems to compare, ending with this one; none if nothing else came before it."""
    rounds = [PLAN.systems[name] for name in system.rounds if name != system.name]
    return [*rounds, system] if any(one.members != system.members for one in rounds) else []


def members_behind(system):
    parts = [*rounds_of(system), system.tagger, system]
    return list(dict.fromkeys(file for part in parts if part for file in part.members))


def labels_behind(members):
    """Each training set of these members, with its table of true or pseudo labels."""
    stages = [stage for stage in PLAN.stages.values() if set(stage.files) & set(members)]
    return [pair for stage in stages for pair in stage.labels.items()]


def sets_behind(system):
    trained_on = sorted({name for name, _ in labels_behind(members_behind(system))})
    return list(dict.fromkeys([*trained_on, system.tunes_on, *PLAN.reported]))


def report_spec(system):
    rounds = [
        {
            "name": one.name,
            "networks": len(one.members),
            "pseudo_labels": any(
                table != layout.true_labels(name) for name, table in labels_behind(one.members)
            ),
        }
        for one in rounds_of(system)
    ]
    return spec(
        "report",
        templates=TEMPLATES_HASH,
        preset=CONFIG.preset,
        seed=CONFIG.seed,
        notes=[*PLAN.notes, *system.notes],
        audio_settings=CONFIG.audio,
        feature_settings=PLAN.front_ends[system.front_end],
        networks=len(system.members),
        taggers=len(system.tagger.members) if system.tagger else 0,
        tunes_on=system.tunes_on,
        sets=[PLAN.sets[name] for name in sets_behind(system)],
        rounds=rounds,
    )


rule report:
    input:
        metrics=rules.metrics.output.metrics,
        tuning=rules.tune.output.tuning,
        round_tunings=lambda w: [layout.of_system(one.name, "tuning.json") for one in rounds_of(system_of(w))],
        members=lambda w: members_behind(system_of(w)),
        clips=lambda w: [layout.of_set(name, "clips.tsv") for name in sets_behind(system_of(w))],
        findings=lambda w: [layout.of_set(name, "findings.json") for name in sets_behind(system_of(w))],
        labels=[layout.true_labels(name) for name in PLAN.reported],
        events=[layout.of_system("{system}", f"{name}/events.tsv") for name in PLAN.reported],
        scores=[layout.of_system("{system}", f"{name}/scores.h5") for name in PLAN.reported],
        audio=[layout.of_set(name, "audio.h5") for name in PLAN.reported],
    output:
        report=layout.of_system("{system}", "report.html"),
    log:
        "results/logs/{system}/report.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: report_spec(system_of(w)),
        files=files,
    message:
        "Write the report of {wildcards.system}"
    shell:
        command("report")
