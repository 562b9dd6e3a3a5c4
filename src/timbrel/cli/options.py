"""Arguments and options that several commands share, each declared once."""

from pathlib import Path

import click

model_argument = click.argument("model_path", metavar="MODEL", type=click.Path(path_type=Path))
folder_argument = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))

features = click.option(
    "--features",
    type=click.Choice(["full", "classic"]),
    default="full",
    show_default=True,
    help="classic is just bass, treble and attack.",
)
classifier = click.option(
    "--classifier",
    type=click.Choice(["auto", "centroid", "kdtree", "linear"]),
    default="auto",
    show_default=True,
    help="auto chooses centroid or kdtree by cross-validation.",
)
strictness = click.option(
    "--strictness",
    type=click.FloatRange(0, 1),
    default=0.5,
    show_default=True,
    help="Higher gives fewer false labels and more misses.",
)
unknown = click.option("--unknown", is_flag=True, help="Also report sounds that were not taught.")
min_level = click.option(
    "--min-level",
    type=click.FloatRange(max=0),
    metavar="DB",
    help="Ignore sounds quieter than this, in dBFS (such as -40).",
)
latency = click.option(
    "--latency",
    type=click.FloatRange(min=4),
    metavar="MS",
    help="Decide within this long of a sound's start, at some cost in accuracy.",
)
map_path = click.option(
    "--map",
    "map_path",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A TOML file with each label's notes, keys and limits.",
)
device = click.option(
    "--device", metavar="NAME_OR_NUMBER", help="The input, by number or by part of its name."
)
channel = click.option(
    "--channel",
    type=click.IntRange(min=1),
    metavar="N",
    help="Use this channel alone, counted from 1.",
)
