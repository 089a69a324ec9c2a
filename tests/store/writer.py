"""Saves labels and model versions until it is stopped, and prints each one that it has saved."""

import resource
import sys
from itertools import count

import scrapy_srv
from scrapy_srv.errors import StoreError
from scrapy_srv.store import Store
from tests.store.helpers import label


def main(folder, model_path, first, last, max_file_size=None):
    model = scrapy_srv.load(model_path)
    with Store(folder, create=True) as store:
        if max_file_size:
            resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, max_file_size))
        for number in count(first) if last < 0 else range(first, last):
            label(store, number)
            print("label", number, flush=True)
            version = store.versions.add(model, reason="test")
            store.versions.promote(version, reason="test")
            print("version", version, flush=True)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:3], *map(int, sys.argv[3:]))
    except StoreError as error:
        sys.exit(str(error))
