"""Open the labelling page for a store, on this machine only."""

import asyncio
import sys
import threading
import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from scrapy.exceptions import UsageError
from scrapy.settings import Settings

from scrapy_srv.commands._store import add_recipe, add_store, open_store, remember_recipe
from scrapy_srv.labeling.server import serving
from scrapy_srv.labeling.workspace import Workspace


def add_arguments(parser: ArgumentParser) -> None:
    add_store(parser)
    parser.add_argument("--port", type=int, default=0, help="default: any free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    add_recipe(parser)


def run(opts: Namespace, settings: Settings) -> None:
    if not 0 <= opts.port < 2**16:
        raise UsageError(f"--port {opts.port} is not a port.")
    # Training runs in a thread. By default it could hold up each step of a request for 5 ms.
    sys.setswitchinterval(0.0005)
    with open_store(opts, settings) as store:
        remember_recipe(opts, store)
        workspace = Workspace(store)
        try:
            with suppress(KeyboardInterrupt):
                asyncio.run(_serve(workspace, opts))
        finally:
            workspace.learner.stop()


async def _serve(workspace: Workspace, opts: Namespace) -> None:
    async with serving(workspace, opts.port) as url:
        print(f"Label pages at {url}\nEach page is saved as you go. Ctrl-C stops.", flush=True)
        if not opts.no_browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        await asyncio.Event().wait()
