"""Starts `phasetrace serve` on loopback, and talks to it."""

import contextlib
import http.client
import re

from harness import PHASETRACE, TIMEOUT, started


class Server:
    def __init__(self, process):
        self.process = process
        line = process.stderr.readline()
        assert "serving on" in line, line
        self.port = int(line.rsplit(":", 1)[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def get(self, path, method="GET", **headers):
        with contextlib.closing(
                http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT)) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read()

    def metrics(self):
        lines = self.get("/metrics")[1].decode().splitlines()
        pairs = [line.rsplit(" ", 1) for line in lines if not line.startswith("#")]
        return {name: float(value) for name, value in pairs}

    def total(self, name):
        return sum(value for key, value in self.metrics().items() if key.split("{")[0] == name)

    def next_recording(self):
        return re.fullmatch(r"phasetrace: wrote (.*)\n", self.process.stderr.readline())[1]


@contextlib.contextmanager
def serving(*arguments, **options):
    with started(PHASETRACE, "serve", "--listen", "127.0.0.1:0", *arguments, **options) as process:
        yield Server(process)
