"""A network between the browser and the server, which a test can cut, stall, or replace by a proxy's error."""

import socket
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Condition, Thread

BAD_GATEWAY = b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 12\r\nConnection: close\r\n\r\n<h1>502</h1>"


class Relay(ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 64

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.target = ("127.0.0.1", int(server.rpartition(":")[2]))
        self.address = f"http://127.0.0.1:{self.server_address[1]}"
        self.sockets, self.changed = [], Condition()
        self.restore()
        Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def restore(self):
        with self.changed:
            self.is_down, self.answer, self.is_stalled, self.marker = False, b"", False, None
            self.changed.notify_all()

    def stall(self, after=None):
        """Hold all traffic: now, or once the event that has the bytes `after` has passed whole."""
        self.is_stalled, self.marker = after is None, after

    def cut(self, answer=b""):
        """End every connection. New ones get `answer`, if anything."""
        with self.changed:
            self.is_down, self.answer = True, answer
            for end in self.sockets:
                with suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)
            self.is_stalled = False
            self.changed.notify_all()

    def server_close(self):
        self.cut()
        self.shutdown()
        super().server_close()

    def pump(self, source, sink):
        seen = b""
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if self.marker and self.marker in (seen := seen + data):
                    end = seen.find(b"\n\n", seen.index(self.marker))
                    if end >= 0:
                        passing = len(data) - (len(seen) - end - 2)
                        self.stall()
                        sink.sendall(data[:passing])
                        data = data[passing:]
                with self.changed:
                    self.changed.wait_for(lambda: not self.is_stalled)
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


class _Connection(BaseRequestHandler):
    def handle(self):
        relay = self.server
        with relay.changed:
            if not (is_down := relay.is_down):
                relay.sockets.append(self.request)
        if is_down:
            with suppress(OSError):
                self.request.recv(1 << 16)
                self.request.sendall(relay.answer)
            return
        with socket.create_connection(relay.target) as upstream:
            for end in (upstream, self.request):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            Thread(target=relay.pump, args=[upstream, self.request], daemon=True).start()
            relay.pump(self.request, upstream)
