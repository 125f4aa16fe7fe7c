"""What went into a system, as its report tells it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sedlib.recipes import layout
from sedlib.recipes.parts import Stage, System
from sedlib.recipes.plan import Plan


@dataclass(frozen=True)
class Provenance:
    plan: Plan
    system: System

    @cached_property
    def rounds(self) -> list[System]:
        """The systems to compare, ending with this one; none if nothing else came before it."""
        rounds = [self.plan.systems[name] for name in self.system.rounds if name != self.system.name]
        return [*rounds, self.system] if any(one.members != self.system.members for one in rounds) else []

    @cached_property
    def members(self) -> list[str]:
        parts = [*self.rounds, self.system.tagger, self.system]
        return list(dict.fromkeys(file for part in parts if part for file in part.members))

    @cached_property
    def sets(self) -> list[str]:
        trained_on = sorted({name for stage in self.stages(self.members) for name in stage.labels})
        return list(dict.fromkeys([*trained_on, self.system.tunes_on, *self.plan.sets.reported]))

    def stages(self, members: Sequence[str]) -> list[Stage]:
        return [stage for stage in self.plan.stages.values() if set(stage.files) & set(members)]

    def inputs(self) -> dict[str, list[str]]:
        published = layout.as_published(self.system.name)
        return {
            "published": [layout.of_system(published, "metrics.json")] * (published in self.plan.systems),
            "round_tunings": [layout.of_system(one.name, "tuning.json") for one in self.rounds],
            "members": self.members,
            "first_model": [layout.FIRST_MODEL] * bool(self.plan.completion.kinds),
            "clips": [layout.of_set(name, "clips.tsv") for name in self.sets],
            "findings": [layout.of_set(name, "findings.json") for name in self.sets],
        }

    def settings(self) -> dict[str, object]:
        plan, system = self.plan, self.system
        rounds = [
            {
                "name": one.name,
                "networks": len(one.members),
                "pseudo_labels": any(stage.uses_pseudo_labels for stage in self.stages(one.members)),
            }
            for one in self.rounds
        ]
        return {
            "preset": plan.config.preset,
            "seed": plan.config.seed,
            "notes": [*plan.notes, *system.notes],
            "audio_settings": plan.config.audio,
            "feature_settings": plan.front_ends[system.front_end],
            "networks": len(system.members),
            "taggers": len(system.tagger.members) if system.tagger else 0,
            "tunes_on": system.tunes_on,
            "sets": [plan.sets[name] for name in self.sets],
            "rounds": rounds,
        }
