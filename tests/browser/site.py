"""Loopback servers for the browser to visit, or to fail to reach."""

import base64
import hashlib
import itertools
import socket
import threading
from contextlib import AbstractContextManager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Site(ThreadingHTTPServer):
    """Serves what it is given. As a proxy, it answers for any host with the same pages."""

    def __init__(self, *, tls=None, host="127.0.0.1"):
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        name = f"[{host}]" if ":" in host else host
        self.port = self.server_address[1]
        self.origin = f"http{'s' if tls else ''}://{name}:{self.port}"
        self.routes = {}
        self.requests = []
        self.closing = threading.Event()
        self._numbers = itertools.count(1)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def server_bind(self):
        self.socket.bind(self.server_address)  # the base class would look the name up
        self.server_address = self.socket.getsockname()

    def handle_error(self, *_):
        """A browser hangs up whenever it likes."""

    def add(self, body, *, path=None, status=200, delay=0, headers=None):
        """Serve `body`, by default as HTML at a new path, and return its URL."""
        path = path or f"/{next(self._numbers)}"
        headers = {"Content-Type": "text/html; charset=utf-8"} | (headers or {})
        self.routes[path] = status, headers, body, delay
        return self.origin + path

    def redirect(self, url):
        return self.add("", status=302, headers={"Location": url})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, self.headers, self.body))
        route = self.server.routes.get(urlsplit(self.path).path, (404, {}, "Nothing here", 0))
        status, headers, body, delay = route
        if self.headers.get("Upgrade") == "websocket":
            self._answer_each_message(body, delay)
            return
        self.server.closing.wait(delay)
        body = body(self) if callable(body) else body
        content = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def _answer_each_message(self, text, delay):
        """Be a WebSocket that sends a short text for each short message (RFC 6455)."""
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        digest = hashlib.sha1(key.encode(), usedforsecurity=False).digest()
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(digest).decode())
        self.end_headers()
        self.close_connection = True
        while (header := self.rfile.read(2)).startswith(b"\x81"):
            self.rfile.read(4 + (header[1] & 0x7F))
            self.server.closing.wait(delay)
            self.wfile.write(bytes([0x81, len(text)]) + text.encode())

    def do_POST(self):
        self.do_GET()

    def do_CONNECT(self):
        """A tunnel whose far end is this same site, in the clear."""
        self.server.requests.append((self.command, self.path, self.headers, b""))
        self.send_response(200)
        self.end_headers()
        self.close_connection = False

    def log_message(self, *_):
        pass


class Tripwire(AbstractContextManager):
    """A TCP port and a UDP port that count whatever reaches them."""

    def __init__(self):
        self._tcp = socket.create_server(("127.0.0.1", 0), backlog=256)
        self._udp = socket.socket(type=socket.SOCK_DGRAM)
        self._udp.bind(("127.0.0.1", 0))
        self._tcp.setblocking(False)
        self._udp.setblocking(False)
        self.port, self.udp_port = self._tcp.getsockname()[1], self._udp.getsockname()[1]
        self.origin = f"http://127.0.0.1:{self.port}"
        self._touches = 0

    def touches(self):
        with suppress(BlockingIOError):
            while True:
                self._tcp.accept()[0].close()
                self._touches += 1
        with suppress(BlockingIOError):
            while self._udp.recv(2048):
                self._touches += 1
        return self._touches

    def __exit__(self, *_):
        self._tcp.close()
        self._udp.close()
