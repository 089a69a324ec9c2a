import json
import lzma
import os
import subprocess
import sys

import pytest

from scrapy_srv.builtin.recipes.__main__ import examples_of
from scrapy_srv.builtin.recipes.generated import GENERATORS
from scrapy_srv.builtin.recipes.manifest import Manifest, Recipe, Selection, Source, read_manifest
from scrapy_srv.builtin.recipes.sources import company
from scrapy_srv.errors import ExamplesError
from scrapy_srv.model.model import BUILTINS


def manifest_with(folder, pages, count):
    with lzma.open(folder / "own.jsonl.xz", "wt") as file:
        file.writelines(f"{json.dumps(page)}\n" for page in pages)
    return Manifest(0, {"own": Source("here", "ours", "generated", count, "own.jsonl.xz")}, {})


def test_every_shipped_model_has_a_recipe_whose_sources_are_credited():
    manifest = read_manifest()
    outputs = {recipe.output for recipe in manifest.recipes.values()}
    assert outputs >= {f"builtin/{name}.json" for name in BUILTINS}
    used = {own.source for recipe in manifest.recipes.values() for own in recipe.examples}
    assert used == set(manifest.sources)
    assert all(source.licence and source.labels for source in manifest.sources.values())


def test_a_selection_picks_pages_and_fields(tmp_path):
    pages = [GENERATORS["shops"](n) | {"kind": "ab"[n % 2]} for n in range(8)]
    chosen = Selection("own", ("name",), absent=("title",), where={"kind": ("a",)}, every=2)
    examples = examples_of(Recipe("", (chosen,)), manifest_with(tmp_path, pages, 8), tmp_path)
    wanted = [{"name": pages[n]["fields"]["name"], "title": None} for n in (0, 4)]
    assert [example["fields"] for example in examples] == wanted


def test_other_pages_than_the_manifest_names_are_refused(tmp_path):
    manifest = manifest_with(tmp_path, [GENERATORS["shops"](0)], 2)
    recipe = Recipe("", (Selection("own"),))
    with pytest.raises(ExamplesError, match="has 1 pages, and the manifest says 2"):
        list(examples_of(recipe, manifest, tmp_path))
    with pytest.raises(ExamplesError, match=r"cannot read .*own\.jsonl\.xz"):
        list(examples_of(recipe, manifest, tmp_path / "elsewhere"))


def test_national_sites_of_a_company_are_one():
    assert {*map(company, ["shop.fr", "www.shop.co.uk", "eu.shop.com"])} == {"shop"}


def test_a_second_build_gives_the_same_bytes(tmp_path):
    code = """if True:
        import sys
        from pathlib import Path
        from scrapy_srv.builtin.recipes.__main__ import make
        from scrapy_srv.builtin.recipes.generated import GENERATORS
        from scrapy_srv.builtin.recipes.manifest import Recipe
        pages = [GENERATORS["articles"](n) for n in range(15)]
        pages = [p | {"fields": {n: p["fields"][n] for n in ("title", "body")}} for p in pages]
        make(Recipe(sys.argv[1], ()), pages, Path())
    """
    for seed in "12":
        command = [sys.executable, "-c", code, tmp_path / seed]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
