import json
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request := SimpleNamespace(body=body, headers=self.headers, at=time.monotonic()))
        if (reply := self.server.respond(request)) is None:
            self.close_connection = True
            return
        status, content, headers = (*reply, {})[:3] if isinstance(reply, tuple) else (200, reply, {})
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    """A server on loopback. `respond` gives a body, or (status, body, headers), or None to drop the connection."""
    with ExitStack() as stack:

        def start(respond):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            server.respond, server.requests, server.url = respond, [], f"http://127.0.0.1:{server.server_port}/score"
            server.handle_error = lambda *_: None  # a client that has given up
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start
