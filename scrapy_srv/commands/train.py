"""Learn a model from labelled pages."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrapy.exceptions import UsageError
from scrapy.settings import Settings

from scrapy_srv.commands._console import print_report, progress_bar
from scrapy_srv.commands._options import add_sources, add_training, read_sources, training_options
from scrapy_srv.training import train


def add_arguments(parser: ArgumentParser) -> None:
    add_sources(parser)
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="MODEL", help="the file to write"
    )
    add_training(parser)


def run(opts: Namespace, settings: Settings) -> None:
    _check_output(opts.output, opts.sources)
    examples = read_sources(opts, settings)
    options = training_options(opts, examples)
    with progress_bar() as progress:
        model = train(examples, progress=progress, **options)
    model.save(opts.output)
    print_report(model.report)
    learned = [f"{len(model.fields)} field(s)"] if model.fields else []
    learned += ["an image filter"] if model.image_filter else []
    print(f"\nSaved {opts.output}: {' and '.join(learned)}, from {len(examples)} page(s).")


def _check_output(output: Path, sources: list[str]) -> None:
    if str(output).startswith(("builtin:", "pkg:", "store:")) or output.is_dir():
        raise UsageError(f"-o {output}: name a file. For a store, use `scrapy srv retrain`.")
    if output.resolve() in {Path(source).resolve() for source in sources}:
        raise UsageError(f"-o {output} would overwrite the examples.")
