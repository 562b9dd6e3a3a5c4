"""`timbrel studio`: teach, see, test and correct in a local web page."""

import sys
from pathlib import Path

import click

from timbrel.cli import options
from timbrel.cli.terminal import say


@click.command("studio")
@options.folder_argument
@click.argument(
    "recordings", metavar="[RECORDING]...", nargs=-1, type=click.Path(exists=True, path_type=Path)
)
@click.option(
    "--port", type=click.IntRange(1024, 65535), metavar="N", help="By default, any free port."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.channel
@options.features
@options.classifier
def command(
    folder: Path,
    recordings: tuple[Path, ...],
    port: int | None,
    no_browser: bool,
    channel: int | None,
    features: str,
    classifier: str,
) -> None:
    """Teach, see, test and correct in a web page.

    The page works on DIR, which has one subfolder a label and is made if it is new. It is served
    to this computer only, at the address that this command prints. Recordings, or folders of
    them, can be searched under Find, and are only read.

    \b
    Examples:
      timbrel studio my-sounds
      timbrel studio samples --no-browser
      timbrel studio birds nights/
    """
    from timbrel.errors import import_extra

    import_extra("aiohttp", "studio")
    import_extra("plotly", "studio")
    from timbrel.studio.server import serve

    def ready(address: str, single_use_address: str) -> None:
        click.echo(address)
        say("The studio is at that address. Ctrl-C stops it.")
        if sys.stdout.isatty() and not no_browser:
            click.launch(single_use_address)

    training = {"features": features, "classifier": classifier}
    serve(folder, list(recordings), port=port, channel=channel, training=training, ready=ready)
