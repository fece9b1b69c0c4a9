"""Starts the program named by $BAGWISE as a server on loopback, in a scratch folder."""

import contextlib
import http.client
import json
import os
import random
import signal
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

PROGRAM = Path(os.environ.get("BAGWISE", Path(__file__).parents[2] / "build" / "bagwise")).resolve()
TIMEOUT = 120


class Server:
    def __init__(self, process, log):
        self.process, self.log_path = process, log
        self.url = process.stdout.readline().decode().strip()
        assert self.url, self.log()
        parts = urlsplit(self.url)
        self.address, self.prefix = (parts.hostname, parts.port), parts.path.rstrip("/")

    def connect(self):
        return contextlib.closing(http.client.HTTPConnection(*self.address, timeout=TIMEOUT))

    def socket(self):
        return socket.create_connection(self.address, timeout=TIMEOUT)

    def fetch(self, path, body=None, headers=(), method=None):
        """The reply, with its bytes in `data`."""
        data = json.dumps(body) if isinstance(body, dict) else body
        with self.connect() as link:
            link.request(
                method or ("GET" if data is None else "POST"),
                self.prefix + path,
                data,
                {"Content-Type": "application/json", **dict(headers)},
            )
            reply = link.getresponse()
            reply.data = reply.read()
            return reply

    def ask(self, path, body=None, **options):
        reply = self.fetch(path, body, **options)
        assert reply.status == 200, reply.data
        return json.loads(reply.data, parse_constant=pytest.fail)

    def refused(self, status, path, body=None, **options):
        reply = self.fetch(path, body, **options)
        assert reply.status == status, reply.data
        assert reply.headers["Content-Type"] == "application/json"
        return json.loads(reply.data)["error"]

    def label(self, text):
        return self.ask("/predict", {"texts": [text]})["answers"][0]["label"]

    def learn(self, text, label):
        return self.ask("/learn", {"documents": [{"text": text, "label": label}]})["documents"]

    def metrics(self):
        lines = self.fetch("/metrics").data.decode().splitlines()
        pairs = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in pairs}

    def log(self):
        return self.log_path.read_text()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(TIMEOUT) == 0, self.log()

    def kill(self):
        self.process.kill()
        assert self.process.wait() == -signal.SIGKILL, self.log()
        self.process.returncode = 0


class Folder:
    def __init__(self, path):
        self.path, self.program, self.servers = path, PROGRAM, []

    def attempt(self, *args, stdin="", **environment):
        return subprocess.run(
            [PROGRAM, *map(str, args)],
            input=stdin,
            cwd=self.path,
            env=self.environment(environment),
            timeout=TIMEOUT,
            capture_output=True,
            encoding="utf-8",
        )

    def run(self, *args, **options):
        done = self.attempt(*args, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def records(self, *args, **options):
        lines = self.run(*args, "--json", **options).split("\n")
        return [json.loads(line) for line in lines if line]

    def jsonl(self, rows, name="rows.jsonl"):
        lines = (json.dumps({"label": label, "text": text}) + "\n" for label, text in rows)
        (self.path / name).write_text("".join(lines))
        return name

    def train(self, rows, *options, name="model.bw"):
        self.run("train", self.jsonl(rows), "-o", name, *options)
        return self.path / name

    def held(self, model):
        (facts,) = self.records("inspect", model)
        return {label: each["documents"] for label, each in facts["classes"].items()}

    @staticmethod
    def environment(more):
        return {k: v for k, v in os.environ.items() if k != "BAGWISE_TOKEN"} | more

    def start(self, *args, **environment):
        log = self.path / f"log-{len(self.servers)}"
        with log.open("wb") as errors:
            process = subprocess.Popen(
                [PROGRAM, *map(str, args), "--port", "0"],
                cwd=self.path,
                env=self.environment(environment),
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        self.servers.append(Server(process, log))
        return self.servers[-1]

    def serve(self, *args, **environment):
        return self.start("serve", *args, **environment)


@pytest.fixture
def bagwise(tmp_path):
    """Every server must end cleanly, which under the sanitizers means with no leak."""
    assert os.access(PROGRAM, os.X_OK), "build the program, or name it in $BAGWISE"
    folder = Folder(tmp_path)
    yield folder
    try:
        for server in folder.servers:
            server.stop()
    finally:
        for server in folder.servers:
            server.process.kill()
            server.process.stdout.close()


@pytest.fixture
def things():
    return [("fruit", "apple pear"), ("fruit", "plum"), ("tool", "hammer saw"), ("tool", "chisel")]


@pytest.fixture
def topics():
    """Seeded rows in which a quarter of the words belong to the class."""
    rng = random.Random(1)

    def word(topic):
        return f"t{topic}w{rng.randrange(12)}" if rng.random() < 0.25 else f"w{rng.randrange(200)}"

    return [(f"c{i % 4}", " ".join(word(i % 4) for _ in range(8))) for i in range(1600)]


@pytest.fixture
def eventually():
    def wait(condition, seconds=60):
        end = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < end, "it never happened"
            time.sleep(0.02)
        return result

    return wait
