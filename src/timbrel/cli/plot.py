"""`timbrel plot`: a picture of labelled sounds and their centroids."""

from pathlib import Path

import click

from timbrel.cli import options
from timbrel.cli.terminal import progress_bar, say, show_table


@click.command("plot")
@options.folder_argument
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The picture to write: .png or .svg.",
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
@options.channel
def command(
    folder: Path, output: Path, sound_path: Path | None, space: str, channel: int | None
) -> None:
    """Draw labelled sounds as points, with their centroids.

    \b
    Examples:
      timbrel plot samples -o sounds.png
      timbrel plot samples -o sounds.svg --sound hit.wav
      timbrel plot samples -o learned.png --space learned
    """
    import timbrel
    from timbrel.audio.examples import Example, find_examples
    from timbrel.events import UNKNOWN
    from timbrel.plots.layout import check_audible, lay_out, locate
    from timbrel.plots.saving import picture_format
    from timbrel.plots.space import NewSound, draw_space

    picture_format(output)
    examples = find_examples(folder, channel)
    new = Example(sound_path, UNKNOWN, channel=channel) if sound_path else None
    if new:
        check_audible(new)
    with progress_bar() as progress:
        model = timbrel.train(examples, progress=progress) if space == "learned" else None
        layout = lay_out(examples, model, progress)
    sound = NewSound(new.path.name, locate(new, model)) if new else None
    draw_space(layout, output, sound)
    if sound:
        distances = layout.distances(sound.point).items()
        show_table(["centroid", "distance"], [(name, f"{far:.3f}") for name, far in distances])
    say(f"Drew {len(layout.examples)} sounds in {output}.")
