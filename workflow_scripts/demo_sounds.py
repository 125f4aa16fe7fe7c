"""Generate the demo's corpus."""

from sedlib.config.data import DemoSettings
from sedlib.data.synthesis.demo import demo_data, write_demo
from sedlib.jobs.job import run
from sedlib.recipes import layout


def main(settings: DemoSettings) -> None:
    for name, place in demo_data(layout.DEMO, settings).sets.items():
        for clip in (layout.DEMO / place.audio).glob(f"{name}_*.wav"):  # earlier settings may have made more
            clip.unlink()
    write_demo(layout.DEMO, settings)


run(main)
