"""`sedlib synthesize`: isolated events and backgrounds to a strongly labelled set."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sedlib.util.errors import InputError
from sedlib.util.overwriting import require_outside

CLIP_SAMPLES = (100, 100_000_000)


def synthesize(
    events: Annotated[Path, Argument(metavar="EVENTS_DIR", help="Isolated sounds, in a folder per class.")],
    backgrounds: Annotated[
        Path, Argument(metavar="BACKGROUNDS_DIR", help="Recordings without those sounds.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The folder to write audio/ and metadata/ to.")],
    count: Annotated[int, Option(min=1, help="The number of clips.")] = 1000,
    seconds: Annotated[float, Option(help="The length of a clip.")] = 10.0,
    rate: Annotated[int, Option(min=50, max=1_000_000, help="The sample rate, in Hz.")] = 16_000,
    snr: Annotated[
        tuple[float, float], Option(metavar="LOW HIGH", help="An event's level above the background, in dB.")
    ] = (6.0, 20.0),
    max_events: Annotated[int, Option(min=1, max=1000, help="The most sounds placed in a clip.")] = 3,
    gap: Annotated[float, Option(help="Pauses up to this many seconds do not end an event.")] = 0.2,
    seed: Annotated[int, Option(min=0, help="The same seed and sources give the same clips.")] = 0,
) -> None:
    """Mix isolated events and backgrounds into clips with strong labels."""
    from sedlib.data.corpus.summary import printable
    from sedlib.data.synthesis.from_folders import load_sources, write_set
    from sedlib.data.synthesis.soundscapes import Mixer
    from sedlib.util.folders import unreadable_in

    least, most = (samples / rate for samples in CLIP_SAMPLES)
    if not least <= seconds <= most:
        raise InputError(f"--seconds: must be between {least:g} and {most:g} at {rate} Hz")
    if not -100 <= snr[0] <= snr[1] <= 100:
        raise InputError("--snr: give the lower level first, and both between -100 and 100")
    if not 0 < gap < seconds:
        raise InputError("--gap: must be above 0 and below the length of a clip")
    for source in (events, backgrounds):
        require_outside(output, source, "where its clips would pass for sources")
    for message in unreadable_in(events, backgrounds):
        print(f"warning: {printable(message)}")
    sounds, background = load_sources(events, backgrounds, rate, seconds)
    mixer = Mixer(sounds, background, rate, seconds, snr_db=snr, max_events=max_events, gap=gap)
    placed = [event.label for clip in write_set(output, mixer, count, seed).values() for event in clip.events]
    if absent := sorted(sounds.keys() - set(placed)):
        print(f"warning: silent or never drawn, so in no clip: {printable(', '.join(absent))}")
    print(f"Wrote {count:,} clips with {len(placed):,} events to {output}.")
