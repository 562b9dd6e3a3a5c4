"""`timbrel plot`: a picture of labelled sounds, or of a recording and its events."""

from pathlib import Path
from typing import Any

import click

from timbrel.cli import options
from timbrel.cli.terminal import progress_bar, say, show_table


@click.command("plot")
@click.argument("audio", metavar="DIR_OR_RECORDING", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The picture to write: .png or .svg.  [default for a recording: its name, as .png]",
)
@click.option(
    "--sound",
    "sound_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Add this sound, with its distance to each centroid.",
)
@click.option(
    "--space",
    type=click.Choice(["classic", "learned"]),
    default="classic",
    show_default=True,
    help="classic is bass, treble and attack; learned is what a model trained on DIR uses.",
)
@click.option(
    "--model",
    type=click.Path(path_type=Path),
    metavar="MODEL",
    help="Draw a recording's spectrogram, with the events that this model hears in it.",
)
@options.channel
def command(audio: Path, output: Path | None, sound_path: Path | None, **settings: Any) -> None:
    """Draw labelled sounds as points, or a recording with its events.

    \b
    Examples:
      timbrel plot samples -o sounds.png
      timbrel plot samples -o sounds.svg --sound hit.wav
      timbrel plot samples -o learned.png --space learned
      timbrel plot take.flac --model kit.timbrel -o take.png
    """
    from timbrel.plots.plot import plot

    if not output and (not settings["model"] or (output := Path(f"{audio.stem}.png")).exists()):
        raise click.UsageError("Give the picture a name, as in -o sounds.png.")
    with progress_bar() as progress:
        picture = plot(audio, output, sound=sound_path, progress=progress, **settings)
    if distances := picture.distances.items():
        show_table(["centroid", "distance"], [(name, f"{far:.3f}") for name, far in distances])
    say(f"Drew {picture.sounds} sounds in {output}.")
