"""The parts that variants of the settings add to the project's own.

A part keeps its name if the project has it with the same settings and inputs. Otherwise a hash of those
is appended, as in best0@3fa94c01d2. So equal work is done once, whatever the variants' names and order.
"""

import hashlib
import json
from collections import Counter
from dataclasses import replace
from functools import cache

from pydantic_core import to_jsonable_python

from sedlib.config.audio import AudioSettings, FeatureSettings
from sedlib.config.settings import Config
from sedlib.recipes import layout
from sedlib.recipes.parts import Labeller, Parts, Stage, System


def suffix(*identity: object) -> str:
    text = json.dumps(to_jsonable_python(identity), sort_keys=True)
    return "@" + hashlib.sha256(text.encode()).hexdigest()[:10]


def scoring(system: System) -> tuple:
    """All that decides a system's raw scores."""
    tagger = system.tagger.name if system.tagger else None
    return system.members, system.score_types, tagger, system.front_end, system.audio, system.embedded


def decoding(system: System) -> tuple:
    """All that decides its tuning, given those scores."""
    return system.criteria, system.searched, system.tunes_on, system.fixed_median, system.validated_by


class Additions:
    """Gathers what variants need and the project lacks. Each method returns a part under its final name."""

    def __init__(self, config: Config, own: Parts) -> None:
        self.config = config
        self.own_front_ends = {"default": config.features} | own.front_ends
        self.own_stages = {stage.name: stage for stage in own.stages}
        self.own_systems = {system.name: system for system in own.all_systems}
        self.audio: dict[str, AudioSettings] = {}
        self.front_ends: dict[str, FeatureSettings] = {}
        self.stages: dict[str, Stage] = {}
        self.systems: dict[str, System] = {}
        self.labellers: dict[str, Labeller] = {}

    def add_audio(self, settings: AudioSettings) -> str:
        if settings == self.config.audio:
            return ""
        self.audio[suffix(settings)] = settings
        return suffix(settings)

    def add_front_end(self, name: str, settings: FeatureSettings) -> str:
        if settings == self.own_front_ends.get(name):
            return name
        name = f"{name}-{suffix(settings).removeprefix('@')}"  # an @ there stands for other audio
        self.front_ends[name] = settings
        return name

    def add_member(self, stage: Stage, member: str) -> str:
        """Its weight file, which does not depend on the stage's other members."""
        training = replace(stage, members=(), concurrent=1)
        own = self.own_stages.get(stage.name)
        if own and member in own.members and replace(own, members=(), concurrent=1) == training:
            return layout.member(own.name, member)
        name = stage.name + suffix(training)
        earlier = self.stages[name].members if name in self.stages else ()
        self.stages[name] = replace(stage, name=name, members=tuple(sorted({*earlier, member})))
        return layout.member(name, member)

    def add_system(self, system: System) -> System:
        """Systems that differ only in their decoding share their raw scores."""
        own = self.own_systems.get(system.name)
        if own and (scoring(own), decoding(own)) == (scoring(system), decoding(system)):
            return own
        name = layout.variant(system.name, suffix(scoring(system), decoding(system)))
        scorer = self.add_scorer(system)
        self.systems[name] = replace(system, name=name, scores_of=scorer.scores_of or scorer.name, rounds=())
        return self.systems[name]

    def add_scorer(self, system: System) -> System:
        """A system in whose folder the networks' outputs lie. It does not depend on the tuning."""
        name = system.scores_of or system.name
        own = self.own_systems.get(name)
        if own and scoring(own) == scoring(system):
            return own
        name = layout.variant(name, suffix(scoring(system)))
        return self.systems.setdefault(name, replace(system, name=name, scores_of=None, rounds=()))

    def add_labeller(self, labeller: Labeller) -> Labeller:
        """A set's labels do not depend on which other sets are labelled."""
        system = self.add_system(labeller.system)
        added = replace(labeller, system=system)
        if system.name not in self.own_systems:
            self.labellers[system.name] = added
        return added

    def parts(self) -> Parts:
        """The variants of one stage train side by side."""
        alike = Counter(stage.recipe_name for stage in self.stages.values())
        stages = [
            replace(stage, concurrent=stage.concurrent * alike[stage.recipe_name])
            for stage in self.stages.values()
        ]
        return Parts(
            stages=tuple(stages),
            systems=tuple(self.systems.values()),
            labellers=tuple(self.labellers.values()),
            front_ends=self.front_ends,
            audio=self.audio,
        )


def add_variant(additions: Additions, config: Config, parts: Parts, name: str, seed_offset: int) -> System:
    """Add the system `name` of a variant's `parts` and all that it is made from, and return it."""
    front_ends = {"default": config.features} | parts.front_ends
    systems = {system.name: system for system in parts.all_systems}
    stages = {file: stage for stage in parts.stages for file in stage.files}
    labellers = {table: labeller for labeller in parts.labellers for table in labeller.tables.values()}
    audio = additions.add_audio(config.audio)

    @cache
    def weights(file: str) -> str:
        if file not in stages:  # pretrained elsewhere
            return file
        stage = stages[file]
        varied = replace(
            stage,
            labels={name: labels(name, table) for name, table in stage.labels.items()},
            front_end=additions.add_front_end(stage.front_end, front_ends[stage.front_end]),
            audio=audio,
            pretrained=tuple(map(weights, stage.pretrained)),
            teacher=additions.add_scorer(system(stage.teacher)).name if stage.teacher else None,
            seed_offset=seed_offset,
        )
        return additions.add_member(varied, stage.members[stage.files.index(file)])

    @cache
    def labels(name: str, table: str) -> str:
        if table not in labellers:  # true labels
            return table
        labeller = replace(labellers[table], system=system(labellers[table].system.name))
        return additions.add_labeller(labeller).tables[name]

    @cache
    def system(name: str) -> System:
        """With its inputs added, but not itself."""
        one = systems[name]
        return replace(
            one,
            members=tuple(map(weights, one.members)),
            validated_by=additions.add_scorer(system(one.validated_by)).name if one.validated_by else None,
            tagger=additions.add_system(system(one.tagger.name)) if one.tagger else None,
            front_end=additions.add_front_end(one.front_end, front_ends[one.front_end]),
            audio=audio,
        )

    return additions.add_system(system(name))
