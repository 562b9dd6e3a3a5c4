"""`timbrel devices`."""

import click

from timbrel.cli.terminal import show_table


@click.command()
def command() -> None:
    """List the audio inputs on this computer.

    Choose one by its number, or by part of its name.

    \b
    Examples:
      timbrel devices
      timbrel listen kit.timbrel --device scarlett --channel 2
    """
    from timbrel.audio.devices import list_devices

    rows = [
        (one.number, one.name, one.channels, one.rate, one.system, "yes" if one.default else "")
        for one in list_devices()
    ]
    show_table(("number", "name", "channels", "rate", "system", "default"), rows)
