import shutil
import subprocess
import sys

import pytest


@pytest.mark.parametrize("story", [[], ["repair"]])
def test_the_demo_ends_with_every_value_right(project, story):
    shutil.rmtree(project / "plaingoods/models")
    done = subprocess.run(
        [sys.executable, project / "demo.py", *story], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "336 of 336 values are right" in done.stdout.rpartition("\n==")[2]
    assert done.stderr == ""
    assert (project / ("output/health.html" if story else "output/images/full")).exists()
