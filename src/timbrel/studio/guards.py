"""Who may talk to the studio: its own page, on this computer, and nobody else."""

import secrets

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

LOOPBACK = "127.0.0.1"

_HEADERS = {
    # Plotly sets styles inline and draws through data: and blob: images. Nothing else is allowed.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
        "media-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def guard(token: str, ticket: str, port: int) -> Middleware:
    """Refuses a request with a foreign Host or Origin, or whose path does not start with `token`.

    The token is in the path rather than in a cookie, as browsers share cookies between ports.
    `ticket` leads to the token once. It is what the browser is started with, because other users
    of a computer can read a program's arguments.
    """
    hosts = {f"{LOOPBACK}:{port}", f"localhost:{port}"}
    unused_tickets = {ticket}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host")
        if host not in hosts:
            raise web.HTTPForbidden(text="The studio answers only to its own address.")
        origin = request.headers.get("Origin")
        only_reads = request.method in ("GET", "HEAD") and "Upgrade" not in request.headers
        if origin != f"http://{host}" and not (origin is None and only_reads):
            raise web.HTTPForbidden(text="The studio answers only to its own page.")
        given = request.path.removeprefix("/").partition("/")[0]
        if given in unused_tickets:
            unused_tickets.clear()
            raise web.HTTPFound(f"/{token}/")
        if not (given.isascii() and secrets.compare_digest(given, token)):
            raise web.HTTPForbidden(
                text="This address is incomplete or out of date. "
                "Open the one that `timbrel studio` printed in the terminal."
            )
        return await handler(request)

    return check


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
