"""Fill the report's template."""

import base64
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import metadata

from jinja2 import Environment, PackageLoader, StrictUndefined

from sedlib.config.audio import AudioSettings, FeatureSettings
from sedlib.decoding.choices import Tuning
from sedlib.metrics.headlines import headlines
from sedlib.metrics.text import percent_range, resampling_notes, stop_notes, unknown_notes
from sedlib.report import charts
from sedlib.report.sets import ScoredSet, UsedSet
from sedlib.report.training import Round, Stage, validation_means

PACKAGES = "sedlib-audio", "torch", "numpy", "snakemake", "psds_eval"


@dataclass(frozen=True)
class Report:
    system: str
    preset: str
    seed: int
    notes: Sequence[str]
    audio: AudioSettings
    features: FeatureSettings
    networks: int
    taggers: int
    tuning: Tuning
    tunes_on: str
    used: Sequence[UsedSet]
    scored: Sequence[ScoredSet]
    rounds: Sequence[tuple[Round, Tuning]]
    stages: Sequence[Stage]

    @property
    def featured(self) -> ScoredSet:
        """The set that tells most: timed if one is, and then an eval set, or one that tuning has not seen."""
        roles = {one.name: one.role for one in self.used}
        return max(
            self.scored, key=lambda one: (one.timed, roles[one.name] == "eval", one.name != self.tunes_on)
        )

    def html(self) -> str:
        environment = Environment(
            loader=PackageLoader("sedlib.report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters.update(embedded=_embedded, duration=_duration, figure=_figure, counted=_counted)
        return environment.get_template("page.html").render(
            report=self,
            resampling_notes=resampling_notes,
            unknown_notes=unknown_notes,
            stop_notes=stop_notes,
            percent_range=percent_range,
            headlines=headlines(self.featured.metrics),
            featured=self.featured,
            rocs={one.name: one.roc_charts() for one in self.scored},
            class_colours=charts.colours(self.featured.classes),
            palette=charts.PALETTE,
            rounds=[(one, validation_means(tuning)) for one, tuning in self.rounds],
            curves={stage.name: charts.training_chart(stage.histories.values()) for stage in self.stages},
            review=self.featured.review(self.audio, self.features),
            versions=_versions(),
            now=datetime.now(UTC),
        )


def as_published(entries: dict[str, dict]) -> str:
    """A note on what the same networks score with their paper's decoding."""
    sets = (
        f"on {name}, "
        + ", ".join(f"{title} {_figure(entry[key])}" for key, title in headlines(entry).items())
        for name, entry in entries.items()
    )
    return f"Decoded as published, without tuning: {'; '.join(sets)}."


def _versions() -> dict[str, str]:
    found = (one for name in PACKAGES for one in metadata.distributions(name=name))
    return {one.name: one.version for one in found} | {"Python": platform.python_version()}


def _embedded(content: bytes, media_type: str = "image/webp") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def _figure(value: float | None, digits: int = 3) -> str:
    return "\N{EN DASH}" if value is None else f"{value:,.{digits}f}"


def _counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
