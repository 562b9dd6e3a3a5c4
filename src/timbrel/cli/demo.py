"""`timbrel demo`: train on the bundled samples, then name the sounds of a bundled performance."""

from pathlib import Path

import click

from timbrel.cli.terminal import progress_bar, show_table
from timbrel.errors import DataError

PACKAGE = Path(__file__).parent.parent
PERFORMANCE = PACKAGE / "demo" / "performance.flac"


def bundled_samples() -> Path:
    """A wheel has them inside the package, and a checkout at its top."""
    for folder in (PACKAGE / "samples", PACKAGE.parent.parent / "samples"):
        if folder.is_dir():
            return folder
    raise DataError("The bundled samples are missing. Install Timbrel again.")


def as_typed(path: Path) -> str:
    """A path that can be pasted into this system's shell."""
    import os
    import shlex
    import subprocess

    short = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    return subprocess.list2cmdline([short]) if os.name == "nt" else shlex.quote(short)


@click.command("demo")
def command() -> None:
    """Train on the bundled samples and label a performance.

    Needs no microphone, and writes only to your cache folder.
    """
    from timbrel.audio.annotations import read_labels
    from timbrel.evaluation.streams import Take, match_take
    from timbrel.training.train import train

    samples = bundled_samples()
    with progress_bar() as progress:
        model = train(samples, progress=progress)
    clips = sum(model.summary.clips.values())
    click.echo(f"Learned {', '.join(model.labels)} from {clips} synthetic clips.")
    click.echo("Listening to a performance of sounds that are not among them:\n")

    played = read_labels(PERFORMANCE.with_suffix(".txt"))
    heard = [event for event in model.listen(PERFORMANCE) if event.kind == "end"]
    matchings = match_take(Take(played, heard, played[-1].end), model.summary.kinds).values()
    right = [pair for matching in matchings for pair in matching.right]
    rows = [
        (s.start, s.label, e.label, f"{e.confidence:.2f}", f"{1000 * (e.decided - s.start):.0f} ms")
        for s, e in right
    ]
    rows += [(s.start, s.label, "-", "", "") for m in matchings for s in m.missed]
    false = [event for matching in matchings for event in matching.false]
    rows += [(e.start, "-", e.label, f"{e.confidence:.2f}", "") for e in false]
    show_table(
        ["time", "played", "heard", "confidence", "delay"],
        [[f"{start:5.2f} s", *cells] for start, *cells in sorted(rows)],
    )
    click.echo(f"\nNamed {len(right)} of {len(played)} sounds. False labels: {len(false)}.")
    click.echo("The delay is how much of a sound had been heard when it was named.")
    click.echo(
        "\nNext, clap or whistle at your microphone:\n"
        f"  timbrel train {as_typed(samples)} -o kit.timbrel\n"
        "  timbrel listen kit.timbrel\n"
        "\nOr teach it sounds of your own:\n"
        "  timbrel record my-sounds snap\n"
        "  timbrel record my-sounds knock\n"
        "  timbrel train my-sounds -o mine.timbrel"
    )
