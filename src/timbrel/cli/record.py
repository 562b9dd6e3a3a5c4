"""`timbrel record`."""

from pathlib import Path

import click

from timbrel.cli import options
from timbrel.cli.sources import announce, check_source, find_source, source_options
from timbrel.cli.stopping import Stopping
from timbrel.cli.terminal import say
from timbrel.events import BACKGROUND

BACKGROUND_S = 20.0  # Long enough to catch what a room does now and then.
LONGEST_S = 600.0  # A timed recording is held in memory until it ends.


@click.command()
@options.folder_argument
@click.argument("label")
@click.option(
    "--count", type=click.IntRange(min=1), metavar="N", help="Stop after this many files."
)
@click.option(
    "--seconds",
    type=click.FloatRange(0.1, LONGEST_S),
    metavar="S",
    help="Record this long without cutting, for a lasting sound."
    f" {BACKGROUND} gets {BACKGROUND_S:.0f} unless told otherwise.",
)
@options.min_level
@source_options
def command(
    folder: Path,
    label: str,
    count: int | None,
    seconds: float | None,
    min_level: float | None,
    device: str | None,
    channel: int | None,
    input_path: str | None,
    rate: int | None,
) -> None:
    """Record examples from the microphone, one file a sound.

    Make the sound about ten times, with a short pause after each. The files go into DIR/LABEL,
    and none is ever overwritten. Press u to undo the last one, and q to finish.

    \b
    Examples:
      timbrel record sounds clap --count 10
      timbrel record sounds tap-water --seconds 5 --count 4
      timbrel record sounds _background
      timbrel train sounds -o mine.timbrel
    """
    check_source(input_path, rate, device)
    with Stopping() as stopping:
        from timbrel.cli.display import Display
        from timbrel.cli.keyboard import key_presses
        from timbrel.cli.takes import Takes
        from timbrel.outputs.recording import Recording, prepare_folder

        recording = Recording(folder, label)
        # A file of background is all wanted, where a microphone has to stop some time.
        if count is None and (
            seconds or (recording.label == BACKGROUND and (not input_path or "://" in input_path))
        ):
            count = 1
        if seconds is None and recording.label == BACKGROUND:
            seconds = BACKGROUND_S
        source = find_source(input_path, rate, device, channel)
        prepare_folder(folder)
        display = Display(source.rate)
        takes = Takes(recording, display, source.rate, count, seconds, min_level)
        with display, key_presses() as typed, source:
            announce(source, "Recording from")
            if typed:
                say("Press u to undo the last one, and q to finish.")
            try:
                for block in stopping.until_stopped(source.blocks()):
                    takes.hear(block)
                    for key in typed() if typed else "":
                        takes.press(key)
                    if takes.done:
                        break
            finally:
                takes.finish(by_key=stopping.requested and typed is not None)
        saved = len(recording.paths)
        if not saved and not (stopping.requested or takes.done):
            raise click.ClickException("No sound was found, so nothing was saved.")
        if input_path and takes.done:
            say("The rest of the input, if there is any, was not used: --count asks for more.")
        say(f"Saved {saved} {'file' if saved == 1 else 'files'} in {recording.folder}.")
