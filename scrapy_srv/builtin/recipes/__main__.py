"""`python -m scrapy_srv.builtin.recipes FOLDER [NAME...]`"""

import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

import scrapy_srv
from scrapy_srv.builtin.recipes import voting
from scrapy_srv.builtin.recipes.manifest import Manifest, Recipe, read_manifest
from scrapy_srv.builtin.recipes.sources import read_source, select
from scrapy_srv.errors import SrvError
from scrapy_srv.fields.likeness import fitting
from scrapy_srv.model.model import Model, load_builtin
from scrapy_srv.model.switch import Switch
from scrapy_srv.schema.files import RawExample


def examples_of(recipe: Recipe, manifest: Manifest, folder: Path) -> Iterator[RawExample]:
    for selection in recipe.examples:
        pages = read_source(manifest.sources[selection.source], folder, manifest.seed)
        # Weights are fitted to whole sources, by their sites, layouts and other right answers.
        if recipe.learner == "train":
            yield from select(selection, pages)
            continue
        for page in pages:
            names = [
                name for name in page["fields"] if name in (selection.fields or page["fields"])
            ]
            yield page | {"fields": {name: page["fields"][name] for name in names}}


def switching(switch: Switch) -> Model:
    models = [load_builtin(name) for name in (switch.default, *switch.models.values())]
    fields = {name: spec for model in models for name, spec in model.fields.items()}
    return Model(fields, (replace(switch, names=tuple(fields)),), "builtin")


def make(recipe: Recipe, examples: list[RawExample], package: Path) -> None:
    if recipe.learner == "likeness":
        fitting.save(fitting.fit(fitting.units_of(examples)), package / recipe.output)
    elif recipe.learner == "voting":
        voting.save(voting.fit([*voting.polls(examples)]), package / recipe.output)
    elif recipe.switch:
        switching(recipe.switch).save(package / recipe.output)
    else:
        model = scrapy_srv.train(examples, base=recipe.base, forms=recipe.forms, layouts=False)
        model.save(package / recipe.output)


def main() -> None:
    manifest = read_manifest()
    parser = ArgumentParser("make models", description="Rebuild the shipped models and weights.")
    parser.add_argument("folder", type=Path, help="where the manifest's files of examples are")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(manifest.recipes)}")
    options = parser.parse_args()
    if unknown := set(options.names).difference(manifest.recipes):
        parser.error(f"there is no recipe {min(unknown)!r}, only {', '.join(manifest.recipes)}")
    for name, recipe in manifest.recipes.items():
        if name in (options.names or manifest.recipes):
            examples = list(examples_of(recipe, manifest, options.folder))
            print(f"{recipe.output}: {len(examples)} examples", flush=True)
            make(recipe, examples, Path(scrapy_srv.__file__).parent)


if __name__ == "__main__":
    try:
        main()
    except SrvError as error:
        sys.exit(str(error))
