"""Generate the demo's corpus."""

from sedlib.config.data import DemoSettings
from sedlib.data.demo import demo_data, write_demo
from sedlib.pipeline import layout
from sedlib.pipeline.job import run


def main(settings: DemoSettings) -> None:
    for name, place in demo_data(layout.DEMO, settings).sets.items():
        for clip in (layout.DEMO / place.audio).glob(f"{name}_*.wav"):  # earlier settings may have made more
            clip.unlink()
    write_demo(layout.DEMO, settings)


run(main)
