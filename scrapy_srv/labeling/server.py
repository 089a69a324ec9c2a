"""The labelling page's web server, which answers only the page that it served itself.

It listens on loopback. Every path starts with a secret, which keeps out other users and programs
of the machine. A wrong `Host` is refused, which keeps out a name that is pointed at loopback,
and so is any request that a browser says another origin made.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, get_type_hints

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from scrapy_srv.errors import SrvError
from scrapy_srv.labeling.changes import ConflictError
from scrapy_srv.labeling.workspace import Workspace

HOST = "127.0.0.1"
STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 16 * 2**20

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


@asynccontextmanager
async def serving(workspace: Workspace, port: int = 0) -> AsyncIterator[str]:
    """Serve the page for the length of the block, and give its address."""
    secret = secrets.token_urlsafe(16)
    app = web.Application(middlewares=[_guard(secret)], client_max_size=MAX_BODY_BYTES)
    app.add_routes(_routes(workspace, f"/{secret}"))
    app.on_response_prepare.append(_add_headers)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
    await runner.setup()
    try:
        await web.TCPSite(runner, HOST, port).start()
        yield f"http://{HOST}:{runner.addresses[0][1]}/{secret}/"
    finally:
        await runner.cleanup()


def _routes(workspace: Workspace, root: str) -> list[web.AbstractRouteDef]:
    async def index(request: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / "index.html")

    async def saved_page(request: web.Request) -> web.Response:
        page, way = int(request.match_info["id"]), request.query_string
        with workspace.learner.giving_way():
            html, policy = await asyncio.to_thread(workspace.view, page, way)
        return web.Response(
            text=html, content_type="text/html", headers={"Content-Security-Policy": policy}
        )

    async def download(request: web.Request) -> web.Response:
        kind = request.match_info["kind"]
        body = await asyncio.to_thread(workspace.results.export, kind)
        headers = {"Content-Disposition": f'attachment; filename="results.{kind}"'}
        return web.Response(body=body, headers=headers)

    def call(method: Callable[..., Any]) -> Handler:
        """Pass the number in the path and, if the method has a `body`, the request's."""
        body_type = get_type_hints(method).get("body")

        async def handle(request: web.Request) -> web.Response:
            arguments: list[Any] = [int(value) for value in request.match_info.values()]
            if body_type:
                arguments.append(msgspec.json.decode(await request.read(), type=body_type))
            with workspace.learner.giving_way():
                answer = await asyncio.to_thread(method, *arguments)
            return web.json_response(body=msgspec.json.encode(answer))

        return handle

    number, changes = r"{id:\d{1,15}}", workspace.changes
    page = f"{root}/api/pages/{number}"
    return [
        web.get(f"{root}/", index),
        web.static(f"{root}/static", STATIC),
        web.get(f"{root}/pages/{number}", saved_page),
        web.get(f"{root}/results.{{kind:csv|jsonl}}", download),
        web.get(f"{root}/api/overview", call(workspace.overview)),
        web.get(f"{root}/api/next", call(workspace.next)),
        web.get(f"{root}/api/templates/{number}", call(workspace.listing)),
        web.get(page, call(workspace.open)),
        web.post(f"{page}/read", call(workspace.read)),
        web.post(f"{page}/similar", call(workspace.similar)),
        web.post(f"{page}/convert", call(workspace.convert)),
        web.post(f"{page}/remote", call(workspace.set_remote)),
        web.post(f"{page}/label", call(changes.save)),
        web.post(f"{page}/unlabel", call(changes.unlabel)),
        web.post(f"{page}/take-back", call(changes.take_back)),
        web.post(f"{page}/skip", call(changes.skip)),
        web.post(f"{root}/api/fields", call(changes.edit_fields)),
        web.post(f"{root}/api/pictures", call(workspace.set_pictures)),
        web.post(f"{root}/api/results", call(workspace.results.table)),
        web.post(f"{root}/api/collect", call(workspace.collect)),
        web.post(f"{root}/api/publish", call(workspace.publish)),
    ]


def _guard(secret: str) -> Middleware:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if refusal := _refusal(request, secret):
            raise web.HTTPForbidden(text=refusal)
        try:
            return await handler(request)
        except ConflictError as error:
            raise web.HTTPConflict(text=str(error)) from error
        except SrvError as error:
            raise web.HTTPBadRequest(text=str(error)) from error
        except (ValueError, msgspec.DecodeError) as error:
            raise web.HTTPBadRequest(text=f"The request is malformed: {error}") from error

    return guard


def _refusal(request: web.Request, secret: str) -> str | None:
    host = request.headers.get("Host", "")
    if host.partition(":")[0] not in (HOST, "localhost"):
        return f"This server answers only as {HOST} or localhost."
    if not secrets.compare_digest(f"{request.raw_path}/".split("/")[1].encode(), secret.encode()):
        return "Open the whole address that `scrapy srv label` printed. It changes at each start."
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        return "Requests from other pages are refused."
    # A link to the front page may be followed from anywhere, as from a terminal in a browser tab.
    is_front_page = request.method == "GET" and request.path == f"/{secret}/"
    is_own = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
    if not (is_own or is_front_page):
        return "Requests from other pages are refused."
    if request.method == "POST" and request.content_type != "application/json":
        return "Send JSON."
    return None


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    if isinstance(response, web.FileResponse):  # Its address lasts only as long as the server.
        response.headers["Cache-Control"] = "private, max-age=86400"
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
