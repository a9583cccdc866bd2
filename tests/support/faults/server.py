"""A web server that fails one node at a time. Each node has a top directory of its own, with the same files."""

import contextlib
import http.server
import posixpath
import threading
from collections import defaultdict

KINDS = ("cut", "altered", "429", "500")


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, directory):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.directory, self.url = directory, f"http://127.0.0.1:{self.server_port}"
        self.served = defaultdict(list)
        self.faults = {}  # by node: the kind, the file, whether it lasts, and what to call when it strikes

    def arm(self, node, case, control):
        _, file, how = case.step.split()
        self.faults[node] = (case.kind, file, how == "always", control.strike)

    @classmethod
    @contextlib.contextmanager
    def start(cls, directory):
        with cls(directory) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield server
            finally:
                server.shutdown()


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        # apt's address is part of a node's saved state, so apt gives the node's name as its own.
        top, _, name = posixpath.normpath(self.path)[1:].partition("/")
        node = self.headers["User-Agent"] if top == "apt" else top
        path = self.server.directory / name
        if not path.is_file():
            return self.send_error(404)
        self.server.served[node].append(name)
        content, kind = path.read_bytes(), None
        if (fault := self.server.faults.get(node)) and fault[1] == name:
            kind, _, lasts, struck = fault
            struck()
            if not lasts:
                del self.server.faults[node]
        if kind in ("429", "500"):
            return self.send_error(int(kind))
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        half = len(content) // 2
        if kind == "altered":
            content = content[:half] + bytes([content[half] ^ 1]) + content[half + 1 :]
        self.wfile.write(content[:half] if kind == "cut" else content)

    def log_message(self, *_):
        pass
