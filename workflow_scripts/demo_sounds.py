"""Generate the demo's corpus."""

from sedlib.config.data import DemoSettings
from sedlib.data.demo import write_demo
from sedlib.pipeline import layout
from sedlib.pipeline.job import run


def main(settings: DemoSettings) -> None:
    write_demo(layout.DEMO, settings)


run(main)
