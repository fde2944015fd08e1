"""Listening, and stopping with all accepted work done."""

import asyncio
import logging
import signal
import socket
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI

from deepspeech.errors import InputError
from deepspeech.serve.app import create_app
from deepspeech.serve.origins import Allowed
from deepspeech.serve.service import STREAM, UPLOAD, Service

MAX_MESSAGE_BYTES = 1 << 22  # of a WebSocket
STREAM_GRACE = 5.0  # seconds for streams to send their last words
log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    def __init__(self, service: Service, app: FastAPI) -> None:
        # Access logs are off, since a WebSocket's address can hold the API key.
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
        )
        super().__init__(config)
        self._service = service

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """uvicorn lets uploads finish, but cuts WebSockets at once, so those are ended first."""
        for server in self.servers:
            server.close()
        self._service.closing.set()
        self._service.places[UPLOAD].drop_untaken()
        deadline = asyncio.get_running_loop().time() + STREAM_GRACE
        while self._service.places[STREAM].taken and asyncio.get_running_loop().time() < deadline:
            await asyncio.sleep(0.02)
        await super().shutdown(sockets)


def run(service: Service, host: str, port: int, allowed: Allowed | None = None) -> None:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}") from error
    # Accepted sockets inherit this. Without it, a small reply can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # or a client that stops reading would keep its place
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, round(1000 * service.limits.idle_seconds))
    service.recognizer.warm_up()
    name, port = listener.getsockname()[:2]
    on_network, allowed = not ip_address(name).is_loopback, allowed or Allowed()
    allowed.hosts.add(host.lower())
    server = _Server(service, create_app(service, allowed, on_network))
    for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises the signal again once it has stopped
        signal.signal(number, lambda number, frame: setattr(server, "should_exit", True))
    if not service.api_key and on_network:
        log.warning("Anyone who can reach this address can use the server; DEEPSPEECH_API_KEY sets a key")
    log.info("Listening on http://%s:%d", f"[{name}]" if ":" in name else name, port)
    with listener:
        server.run([listener])
