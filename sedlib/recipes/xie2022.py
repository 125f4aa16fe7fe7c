"""The systems that train once, on true labels: the official baseline and those of Xie et al."""

from dataclasses import replace
from typing import TYPE_CHECKING

from sedlib.config.method import Method, Share
from sedlib.config.settings import misfit
from sedlib.config.systems import (
    CNN14_FEATURES,
    CNN14_RATE,
    CNN14_WIDTHS,
    CbamSettings,
    Cnn14Settings,
    MeanTeacherSettings,
    OneStageSettings,
)
from sedlib.recipes import layout
from sedlib.recipes.parts import SetInfo, Stage, System
from sedlib.util.errors import InputError

if TYPE_CHECKING:
    from sedlib.recipes.plan import Plan

REAL_LABELS = "xie_system3_real"
"""System 3 with real in place of synthetic strong labels."""


def add_to(plan: "Plan") -> None:
    config = plan.config
    add(plan, "baseline", config.baseline, "baseline")
    add(plan, "xie_system1", config.xie_system1, "cbam", frozen=True)
    add(plan, "xie_system2", config.xie_system2, "cnn14")
    add(plan, "xie_system3", config.xie_system3, "cbam", scale_by_tags=True)
    real = config.xie_system3.model_copy(update={"strong_labels": "real"})
    add(plan, "xie_system3", real, "cbam", REAL_LABELS, scale_by_tags=True)


def add(
    plan: "Plan", key: str, settings: OneStageSettings, architecture: str, name: str = "", **traits: bool
) -> None:
    """The system under the config's `key`. Settings that do not fit the data stop its target alone."""
    name, notes = name or key, list[str]()
    plan.require_sets(settings.leave_out, f"the entries of {key}.leave_out")
    try:
        if fault := misfit(plan.config.audio, settings.features, f"{key}.features"):
            raise InputError(fault)
        pretrained = starts_from_cnn14(plan, key, settings, notes)
        sets = training_sets(plan, key, settings, notes)
    except InputError as error:
        plan.unavailable[name] = str(error)
        return
    selects_on = selection_set(plan, settings, notes)
    method = Method(
        architecture=architecture,
        sizes=settings.network.model_dump() | traits,  # type: ignore[attr-defined]
        objective="mean_teacher" if isinstance(settings, MeanTeacherSettings) else "tagging",
        options=teacher_options(settings, sets, selects_on),
        recipe=plan.recipe(settings),
        shares={one.name: Share(repeats=1, quota=0, pseudo=False, kind=one.kind) for one in sets},
        embedding_seconds=plan.embedding_seconds(key),
    )
    plan.front_ends[key] = settings.features
    stage = Stage(
        name=name,
        method=method,
        members=tuple(map(str, range(settings.members))),
        labels={one.name: layout.true_labels(one.name) for one in sets},
        selects_on=selects_on.name,
        front_end=key,
        pretrained=(layout.CNN14,) if pretrained else (),
    )
    system = System(
        name=name,
        members=stage.files,
        score_types=("tags", "frames") if isinstance(settings, MeanTeacherSettings) else ("tags",),
        criteria=plan.criteria,
        grid=plan.config.tuning,
        tunes_on=plan.validation.name,
        front_end=key,
        notes=(*notes, *plan.encoder_notes(key)),
        embedded=key in plan.config.encoder.feeds,
    )
    plan.add_stage(stage, system)
    published = replace(
        system,
        name=layout.as_published(name),
        scores_of=name,
        fixed_median=settings.published_median_seconds if isinstance(settings, MeanTeacherSettings) else 0,
        notes=(*system.notes, "Decoded as published: one median filter and thresholds of 0.5, none tuned."),
    )
    plan.add_system(system)
    plan.add_system(published)


def starts_from_cnn14(plan: "Plan", key: str, settings: OneStageSettings, notes: list[str]) -> bool:
    if key not in ("xie_system1", "xie_system2"):
        return False
    if plan.config.cnn14.weights == "random":
        notes.append("CNN14 starts from random weights (cnn14.weights: random), not from pretrained ones.")
        return False
    assert isinstance(settings, CbamSettings | Cnn14Settings)
    blocks = settings.network.blocks
    widths = CNN14_WIDTHS if isinstance(settings, Cnn14Settings) else CNN14_WIDTHS[: len(blocks)]
    needs = {
        "audio.sample_rate": (plan.config.audio.sample_rate, CNN14_RATE),
        f"{key}.network.blocks": (list(blocks), list(widths)),
        **{f"{key}.features.{k}": (value, getattr(CNN14_FEATURES, k)) for k, value in settings.features},
    }
    if unmet := [f"{place}: {needed}" for place, (given, needed) in needs.items() if given != needed]:
        raise InputError(
            f"CNN14's pretrained weights need {'; '.join(unmet)}. Set that, or `cnn14: {{weights: random}}`."
        )
    return True


def training_sets(plan: "Plan", key: str, settings: OneStageSettings, notes: list[str]) -> list[SetInfo]:
    offered = [
        one
        for one in plan.sets.values()
        if one.role == "train" and one.name not in settings.leave_out and settings.composition.get(one.kind)
    ]
    strong = [one for one in offered if one.kind == "strong"]
    wanted = [one for one in strong if settings.strong_labels in ("all", one.origin)]
    if strong and not wanted:
        notes.append(
            f"There is no {settings.strong_labels} training set with strong labels, "
            f"so {', '.join(one.name for one in strong)} stands in."
        )
    kinds = {one.kind for one in offered}
    if not kinds - {"unlabelled"}:
        raise InputError(f"{key}.leave_out and {key}.composition leave no labelled training set")
    consequences = {
        "strong": "the network learns from tags alone",
        "weak": "the tags of the strongly labelled clips stand in",
        "unlabelled": "the consistency loss sees labelled clips alone",
    }
    notes += [
        f"There is no {kind} training set, so {consequences[kind]}."
        for kind, part in settings.composition.items()
        if part and kind not in kinds
    ]
    return [one for one in offered if one.kind != "strong" or one in (wanted or strong)]


def selection_set(plan: "Plan", settings: OneStageSettings, notes: list[str]) -> SetInfo:
    for one in plan.validation, *plan.sets.values():
        if (one.role, one.kind, one.origin) == ("validation", plan.validation.kind, settings.selects_on):
            return one
    notes.append(
        f"There is no {settings.selects_on} validation set to select the checkpoint on, "
        f"so {plan.validation.name} stands in, and its scores flatter."
    )
    return plan.validation


def teacher_options(settings: OneStageSettings, sets: list[SetInfo], selects_on: SetInfo) -> dict:
    if not isinstance(settings, MeanTeacherSettings):
        return {}
    return {
        "ramp_steps": settings.warmup_share * settings.steps,
        "consistency": settings.consistency,
        "decay": settings.teacher_decay,
        "tags_from_strong": all(one.kind != "weak" for one in sets),
        "score_type": "frames" if selects_on.kind == "strong" else "tags",
    }
