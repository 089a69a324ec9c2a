"""Serve the example site until interrupted."""

import argparse
import contextlib
import threading

from .server import Website

parser = argparse.ArgumentParser(prog="python -m website", description=__doc__)
parser.add_argument("--port", type=int, default=8484)
parser.add_argument("--redesigned", action="store_true", help="serve the shop's new design")
options = parser.parse_args()
with Website(options.port, redesigned=options.redesigned) as site:
    print(f"Serving {site.url}/", flush=True)
    with contextlib.suppress(KeyboardInterrupt):
        threading.Event().wait()
