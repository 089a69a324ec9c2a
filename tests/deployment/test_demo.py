import re
import shutil
import subprocess
import sys

import pytest


@pytest.mark.parametrize(("story", "values"), [([], 336), (["repair"], 336), (["heal"], 240)])
def test_the_demo_ends_with_every_value_right(project, story, values):
    shutil.rmtree(project / "plaingoods/models")
    done = subprocess.run(
        [sys.executable, project / "demo.py", *story], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.findall(r"(\d+) of (\d+) values are right", done.stdout)[-1] == (str(values),) * 2
    assert done.stderr == ""
    assert (project / ("output/health.html" if story else "output/images/full")).exists()
