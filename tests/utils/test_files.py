import subprocess
import sys

from scrapy_srv.utils.files import replacing

KILLED_WRITE = """
import os, sys
from scrapy_srv.utils.files import replacing
with replacing(sys.argv[1]) as file:
    os._exit(9)
"""


def test_the_next_write_removes_what_a_killed_one_left(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_WRITE, tmp_path / "monday"])
    assert len(list(tmp_path.iterdir())) == 1
    with replacing(tmp_path / "tuesday") as file:
        file.write(b"whole")
    assert [path.name for path in tmp_path.iterdir()] == ["tuesday"]


def test_a_write_in_progress_is_left_alone(tmp_path):
    with replacing(tmp_path / "model") as slow:
        with replacing(tmp_path / "model") as quick:
            quick.write(b"quick")
        slow.write(b"slow")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"slow"]
