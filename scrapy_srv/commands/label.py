"""Open the labelling page for a store, on this machine only. Given a URL, collect its site too."""

import asyncio
import signal
import sys
import threading
import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, suppress
from importlib import resources

from scrapy.exceptions import UsageError
from scrapy.settings import Settings

from scrapy_srv.collecting.scope import Scope
from scrapy_srv.commands._options import count
from scrapy_srv.commands._store import add_recipe, add_store, open_store, remember_recipe
from scrapy_srv.crawling.config import Config
from scrapy_srv.labeling.collection import Collection
from scrapy_srv.labeling.server import serving
from scrapy_srv.labeling.workspace import Workspace
from scrapy_srv.store import Store

MAX_PAGES = 200
# A project's feeds, pipelines and queues belong to its crawls, which this one must not disturb.
_OWN_SETTINGS = ["FEEDS={}", "ITEM_PIPELINES={}", "JOBDIR=", "LOG_FILE="]
_QUIET_SETTINGS = [
    "LOG_LEVEL=WARNING",
    "LOG_FORMAT=%(message)s",
    "TELNETCONSOLE_ENABLED=0",
    "REMOTE_CONTROL_ENABLED=0",
]


def add_arguments(parser: ArgumentParser) -> None:
    add_store(parser)
    parser.add_argument("--port", type=int, default=0, help="default: any free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    add_recipe(parser)
    add = parser.add_argument_group("collecting").add_argument
    add("url", nargs="?", metavar="URL", help="where to start: best, a page of the kind you want")
    add("--max-pages", type=count, metavar="N", help=f"to request at a time (default: {MAX_PAGES})")
    add("--allow", default="", metavar="REGEX", help="keep only pages whose URL matches")
    add("--deny", default="", metavar="REGEX", help="do not request URLs that match")


def run(opts: Namespace, settings: Settings) -> None:
    if not 0 <= opts.port < 2**16:
        raise UsageError(f"--port {opts.port} is not a port.")
    if opts.url:
        Scope.of([opts.url], (), opts.allow, opts.deny)
    elif opts.max_pages or opts.allow or opts.deny:
        raise UsageError("--max-pages, --allow and --deny need a URL.", print_help=False)
    # Training runs in a thread. By default it could hold up each step of a request for 5 ms.
    sys.setswitchinterval(0.0005)
    with open_store(opts, settings, create=bool(opts.url)) as store, ExitStack() as stack:
        remember_recipe(opts, store)
        collection = Collection(opts.url, _crawl_command(opts, store)) if opts.url else None
        workspace = Workspace(
            store,
            collection,
            url_field=Config.from_settings(settings).url_field,
            images_field=settings.get("IMAGES_URLS_FIELD", "image_urls"),
        )
        stack.callback(workspace.learner.stop)
        if collection:
            stack.callback(collection.stop)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            asyncio.run(_serve(workspace, opts))


def _crawl_command(opts: Namespace, store: Store) -> list[str]:
    """`runspider` works outside a project too. Every page is kept, for the table of results."""
    arguments = {
        "start_urls": opts.url,
        "store": store.folder,
        "allow": opts.allow,
        "deny": opts.deny,
        "max_pages": opts.max_pages or MAX_PAGES,
        "per_template": sys.maxsize,
    }
    spider = resources.files("scrapy_srv.spiders") / "collect.py"
    return [
        *(sys.executable, "-m", "scrapy", "runspider", str(spider)),
        *(f"-a{name}={value}" for name, value in arguments.items()),
        *(f"--set={setting}" for setting in (*_QUIET_SETTINGS, *opts.set, *_OWN_SETTINGS)),
    ]


async def _serve(workspace: Workspace, opts: Namespace) -> None:
    async with serving(workspace, opts.port) as url:
        workspace.collect()
        print(f"Label pages at {url}\nEach page is saved as you go. Ctrl-C stops.", flush=True)
        if not opts.no_browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        await asyncio.Event().wait()
