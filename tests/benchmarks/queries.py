"""What concurrency gains against a slow server, and what a run's folder costs. Run it on a quiet machine.

Ends with status 1 if a concurrency of 8 is under 6 times as fast as 1, or if the folder adds 10% or more.
"""

import argparse
import json
import multiprocessing
import statistics
import tempfile
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np

import copista

LATENCY = 0.05
PLAIN = {"seed": 0, "loop": "single-pass", "reference": "independent", "threads": 1}


class Slow(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        rows = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        time.sleep(LATENCY)
        content = json.dumps([row[0] > row[1] for row in rows]).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


def serve(ports):
    server = Server(("127.0.0.1", 0), Slow)
    ports.put(server.server_port)
    server.serve_forever()


def seconds(original, columns, **settings):
    space = {f"x{at}": {"type": "real", "min": 0, "max": 1} for at in range(columns)}
    started = time.perf_counter()
    copista.copy(original, space, **settings)
    return time.perf_counter() - started


def concurrency(calls):
    """Whole runs, against a server in a process of its own."""
    ports = multiprocessing.Queue()
    server = multiprocessing.Process(target=serve, args=(ports,), daemon=True)
    server.start()
    oracle = {"name": "http", "url": f"http://127.0.0.1:{ports.get()}/", "request": "$matrix"}
    settings = {"batch_size": 50, "hypothesis": "logistic", **PLAIN}
    try:
        seconds(oracle, 5, budget=100, **settings)  # so that neither run pays for the imports
        one, eight = (seconds({**oracle, "concurrency": n}, 5, budget=50 * calls, **settings) for n in (1, 8))
    finally:
        server.kill()
    print(f"{calls} calls of {LATENCY * 1000:.0f} ms: {one:.1f} s one at a time, {eight:.1f} s eight at a time")
    print(f"  {one / eight:.1f} times as fast")
    return one / eight >= 6


def durability(budget, repeats, where):
    """The paper's recipe, one tree fitted once, on an original that costs next to nothing."""

    def original(frame):
        return np.sin(6 * frame["x0"]) + frame["x1"] * frame["x2"] > frame["x3"]

    settings = {"hypothesis": "tree", **PLAIN}
    seconds(original, 20, budget=100, **settings)
    plain, kept = [], []
    for _ in range(repeats):
        plain.append(seconds(original, 20, budget=budget, **settings))
        with tempfile.TemporaryDirectory(dir=where) as folder:
            kept.append(seconds(original, 20, budget=budget, folder=folder, **settings))
            size = (Path(folder) / "journal.bin").stat().st_size
    without, within = statistics.median(plain), statistics.median(kept)
    print(f"{budget:,} queries of 20 columns: {without:.1f} s with no folder, {within:.1f} s with one")
    print(f"  the folder adds {within - without:.1f} s, or {within / without - 1:.1%}, and holds {size / 1e6:.0f} MB")
    return within < 1.1 * without


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=400)
    parser.add_argument("--budget", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--disk", type=Path, default=Path.cwd(), help="a folder on the disk to measure")
    options = parser.parse_args()
    met = [concurrency(options.calls), durability(options.budget, options.repeats, options.disk)]
    raise SystemExit(not all(met))
