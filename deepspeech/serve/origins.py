"""Keeping other sites' pages from using the server through a visitor's browser.

A browser names the page in Origin on every POST and WebSocket. A site can also point its own name at this server
(DNS rebinding), which makes its page look like ours; only Host shows that.
"""

import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket

from deepspeech.errors import InputError
from deepspeech.serve.service import Refusal

ANY = "*"
PRIVATE_DOMAINS = (".localhost", ".internal")  # no site can register these; Docker names its host in the second
DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class Allowed:
    """The pages that may use the server besides its own, and the names that it goes by."""

    def __init__(self, origins: Iterable[str] = (), hosts: Iterable[str] = ()) -> None:
        self.origins = {_checked_origin(origin) for origin in origins}
        self.hosts = {_checked_host(host) for host in hosts}
        own = socket.gethostname().lower()
        self.hosts |= {own, f"{own}.local", *(_host_name(urlsplit(origin).netloc) for origin in self.origins)}

    def has_origin(self, origin: str, host: str) -> bool:
        origin = _canonical(origin)
        # Behind a proxy, the server cannot tell which scheme its own page has.
        own = {_canonical(f"{scheme}://{host}") for scheme in DEFAULT_PORTS}
        return origin in own or not self.origins.isdisjoint([origin, ANY])

    def has_host(self, host: str) -> bool:
        name = _host_name(host)
        with suppress(ValueError):
            ip_address(name)
            return True
        return "." not in name or name.endswith(PRIVATE_DOMAINS) or not self.hosts.isdisjoint([name, ANY])


class OriginGuard:
    """ASGI middleware. On a network, programs know the server by any name, so only pages have theirs checked."""

    def __init__(self, app: ASGIApp, allowed: Allowed, on_network: bool, has_key: bool) -> None:
        self._app, self._allowed, self._on_network, self._has_key = app, allowed, on_network, has_key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(HTTPConnection(scope))
        if refusal is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocket(scope, receive, send).send_denial_response(refusal.response())
        else:
            await refusal.response()(scope, receive, send)

    def _refusal(self, connection: HTTPConnection) -> Refusal | None:
        origin, host = connection.headers.get("origin"), connection.headers.get("host", "")
        if origin is not None and not self._allowed.has_origin(origin, host):
            return Refusal(403, f"pages from {origin[:200]} may not use this server; --allow-origin allows one")
        any_name = self._has_key or (self._on_network and origin is None)  # a rebound page lacks the key
        if not any_name and not self._allowed.has_host(host):
            return Refusal(403, f"this server does not go by the name {host[:200]}; --allow-host adds one")
        return None


def _canonical(origin: str) -> str:
    """As browsers write it."""
    origin = origin.lower().removesuffix("/")
    return origin.removesuffix(DEFAULT_PORTS.get(origin.partition(":")[0], ""))


def _host_name(host: str) -> str:
    """Without its port, the brackets of an IPv6 address, or a final dot."""
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return name.lower().removesuffix(".")


def _checked_origin(given: str) -> str:
    origin = _canonical(given)
    with suppress(ValueError):
        parts = urlsplit(origin)
        is_origin = origin == f"{parts.scheme}://{parts.netloc}" and parts.hostname and parts.port != 0
        if origin in (ANY, "null") or (is_origin and _is_plain(parts.netloc)):
            return origin
    raise InputError(f"--allow-origin takes a scheme, a host and no path, as in https://example.org, not {given!r}")


def _checked_host(given: str) -> str:
    if given != ANY and not _is_plain(given):
        raise InputError(f"--allow-host takes a name in ASCII, as in speech.example.org, not {given!r}")
    return _host_name(given)


def _is_plain(host: str) -> bool:
    return bool(host) and host.isascii() and set(host).isdisjoint("/*@, ")
