"""Arguments that several subcommands take."""

from argparse import ArgumentParser


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="a model file, builtin:NAME, pkg:PACKAGE/PATH or store:FOLDER",
    )
