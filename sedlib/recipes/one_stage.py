"""A system that trains once, on true labels, as the baseline and those of Xie et al. do."""

from dataclasses import replace

from sedlib.config.method import Method, Share
from sedlib.config.settings import Config, misfit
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
from sedlib.recipes.common import embedding_seconds, encoder_notes, loop_recipe, numbered
from sedlib.recipes.parts import Parts, Stage, System, with_systems
from sedlib.recipes.sets import SetInfo, Sets
from sedlib.util.errors import InputError

RANDOM_CNN14 = "CNN14 starts from random weights (cnn14.weights: random), not from pretrained ones."


def one_stage(
    config: Config,
    sets: Sets,
    key: str,
    architecture: str,
    name: str = "",
    on_cnn14: bool = False,
    **traits: bool,
) -> Parts:
    """The system under the config's `key`. Settings that do not fit the data stop its target alone."""
    name = name or key
    settings: OneStageSettings = getattr(config, key)
    pretrained = on_cnn14 and config.cnn14.weights != "random"
    sets.require(settings.leave_out, f"the entries of {key}.leave_out")
    try:
        if fault := misfit(config.audio, settings.features, f"{key}.features"):
            raise InputError(fault)
        if pretrained:
            require_fit_for_cnn14(config, key)
        trains_on, training_notes = training_sets(sets, key, settings)
    except InputError as error:
        return Parts(unavailable={name: str(error)})
    selects_on, selection_notes = selection_set(sets, settings)
    weight_notes = [RANDOM_CNN14] if on_cnn14 and not pretrained else []
    method = Method(
        architecture=architecture,
        sizes=settings.network.model_dump() | traits,  # type: ignore[attr-defined]
        objective="mean_teacher" if isinstance(settings, MeanTeacherSettings) else "tagging",
        options=teacher_options(settings, trains_on, selects_on),
        recipe=loop_recipe(settings),
        shares={one.name: Share(repeats=1, quota=0, pseudo=False, kind=one.kind) for one in trains_on},
        embedding_seconds=embedding_seconds(config, key),
    )
    stage = Stage(
        name=name,
        method=method,
        members=numbered(settings.members),
        labels={one.name: layout.true_labels(one.name) for one in trains_on},
        selects_on=selects_on.name,
        front_end=key,
        pretrained=(layout.CNN14,) if pretrained else (),
    )
    system = System(
        name=name,
        members=stage.files,
        score_types=("tags", "frames") if isinstance(settings, MeanTeacherSettings) else ("tags",),
        criteria=sets.criteria,
        grid=config.tuning,
        tunes_on=sets.validation.name,
        front_end=key,
        notes=(*weight_notes, *training_notes, *selection_notes, *encoder_notes(config, key)),
        embedded=key in config.encoder.feeds,
    )
    published = replace(
        system,
        name=layout.as_published(name),
        scores_of=name,
        fixed_median=settings.published_median_seconds if isinstance(settings, MeanTeacherSettings) else 0,
        notes=(*system.notes, "Decoded as published: one median filter and thresholds of 0.5, none tuned."),
    )
    return with_systems([stage], like=system) + Parts(
        systems=(system, published), front_ends={key: settings.features}
    )


def require_fit_for_cnn14(config: Config, key: str) -> None:
    settings: CbamSettings | Cnn14Settings = getattr(config, key)
    blocks = settings.network.blocks
    widths = CNN14_WIDTHS if isinstance(settings, Cnn14Settings) else CNN14_WIDTHS[: len(blocks)]
    needs = {
        "audio.sample_rate": (config.audio.sample_rate, CNN14_RATE),
        f"{key}.network.blocks": (list(blocks), list(widths)),
        **{f"{key}.features.{k}": (value, getattr(CNN14_FEATURES, k)) for k, value in settings.features},
    }
    if unmet := [f"{place}: {needed}" for place, (given, needed) in needs.items() if given != needed]:
        raise InputError(
            f"CNN14's pretrained weights need {'; '.join(unmet)}. Set that, or `cnn14: {{weights: random}}`."
        )


def training_sets(sets: Sets, key: str, settings: OneStageSettings) -> tuple[list[SetInfo], list[str]]:
    """The sets, and notes on those that are lacking."""
    offered = [
        one
        for one in sets.values()
        if one.role == "train" and one.name not in settings.leave_out and settings.composition.get(one.kind)
    ]
    strong = [one for one in offered if one.kind == "strong"]
    wanted = [one for one in strong if settings.strong_labels in ("all", one.origin)]
    notes = []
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
    return [one for one in offered if one.kind != "strong" or one in (wanted or strong)], notes


def selection_set(sets: Sets, settings: OneStageSettings) -> tuple[SetInfo, list[str]]:
    """The set, and a note if it stands in for another."""
    for one in sets.validation, *sets.values():
        if (one.role, one.kind, one.origin) == ("validation", sets.validation.kind, settings.selects_on):
            return one, []
    note = (
        f"There is no {settings.selects_on} validation set to select the checkpoint on, "
        f"so {sets.validation.name} stands in, and its scores flatter."
    )
    return sets.validation, [note]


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
