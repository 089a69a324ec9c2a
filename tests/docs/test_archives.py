import json
import shutil
import subprocess
import sys

import pytest

from tests.archives.records import response, write_warc
from tests.docs.pages import blocks
from tests.servers import REFUSED


def test_the_dask_example_runs_on_a_local_cluster(website, shop_model, tmp_path):
    pytest.importorskip("distributed")
    for folder in "crawl", "models":
        (tmp_path / folder).mkdir()
    shutil.copy(shop_model, tmp_path / "models/shop")
    records = [response(website.url + it.path, website.html(it.path)) for it in website.products]
    for number in range(3):
        write_warc(
            tmp_path / f"crawl/{number}.warc.gz", [*records[number::3], response("", REFUSED)]
        )
    local = "Client(n_workers=2, dashboard_address=None, "
    (tmp_path / "job.py").write_text(blocks("archives", "python")[0].replace("Client(", local))
    subprocess.run([sys.executable, "job.py"], cwd=tmp_path, check=True, timeout=120)
    lines = [it for path in tmp_path.glob("items/*") for it in path.read_text().splitlines()]
    wanted = [{"url": website.url + it.path, **it.fields} for it in website.products]
    assert sorted(map(json.loads, lines), key=str) == sorted(wanted, key=str)
