import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def project(tmp_path, shop_model):
    """A copy of the example project, with a model in its package."""
    source, copy = Path(__file__).parents[2] / "example_project", tmp_path / "project"
    shutil.copytree(source, copy, ignore=shutil.ignore_patterns("output", "models", "__pycache__"))
    (copy / "plaingoods/models").mkdir()
    shutil.copy(shop_model, copy / "plaingoods/models/shop")
    return copy


@pytest.fixture
def start():
    """Starts processes that end with the test."""
    started = []

    def start(command, **options):
        started.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, **options))
        return started[-1]

    yield start
    for process in reversed(started):
        process.terminate()
        process.wait(60)
