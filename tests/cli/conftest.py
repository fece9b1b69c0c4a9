"""Runs the program named by $BAGWISE in a scratch folder."""

import contextlib
import fcntl
import json
import os
import pty
import random
import struct
import subprocess
import termios
from pathlib import Path

import pytest

PROGRAM = Path(os.environ.get("BAGWISE", Path(__file__).parents[2] / "build" / "bagwise")).resolve()
TIMEOUT = 120


class Bagwise:
    """Paths are relative to the test's own folder."""

    def __init__(self, folder):
        self.folder = folder
        self.program = PROGRAM

    def start(self, *args, **options):
        return subprocess.Popen([PROGRAM, *map(str, args)], cwd=self.folder, **options)

    def attempt(self, *args, stdin="", **options):
        return subprocess.run(
            [PROGRAM, *map(str, args)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            cwd=self.folder,
            timeout=TIMEOUT,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
        )

    def succeed(self, *args, **options):
        done = self.attempt(*args, **options)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done

    def run(self, *args, **options):
        return self.succeed(*args, **options).stdout.decode()

    def log(self, *args, **options):
        return self.succeed(*args, **options).stderr.decode()

    def refused(self, *args, status=1, **options):
        """The one-line message of a clean failure."""
        done = self.attempt(*args, "-q", **options)
        message = done.stderr.decode()
        assert done.returncode == status, message
        assert message.startswith("bagwise: ") and message.count("\n") == 1, message
        return message

    def records(self, *args, **options):
        lines = self.succeed(*args, "--json", **options).stdout.splitlines()
        return [json.loads(line, parse_constant=pytest.fail) for line in lines]

    def record(self, *args, **options):
        (only,) = self.records(*args, **options)
        return only

    def on_terminal(self, *args, columns=80, **environment):
        """All that a terminal of that width receives."""
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
        with self.start(*args, stdout=theirs, stderr=theirs, env=environment):
            os.close(theirs)
            shown = b""
            with contextlib.suppress(OSError):  # how Linux says that the other end has closed
                while chunk := os.read(ours, 65536):
                    shown += chunk
        os.close(ours)
        return shown.decode().replace("\r\n", "\n")

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name):
        return (self.folder / name).read_bytes()

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def table(self, rows, name="table.tsv"):
        return self.write(name, "label\ttext\n" + "".join(f"{a}\t{b}\n" for a, b in rows))

    def jsonl(self, rows, name="rows.jsonl"):
        lines = (json.dumps({"label": label, "text": text}) + "\n" for label, text in rows)
        return self.write(name, "".join(lines))

    def train(self, rows, *options, name="model.bw"):
        self.run("train", self.jsonl(rows, "training.jsonl"), "-o", name, *options)
        return name

    def textbook(self, rows, *options, name="model.bw"):
        return self.train(rows, "--method", "multinomial", *options, name=name)

    def answer(self, model, text, *options):
        return self.record("predict", model, "--text", text, "--top", "all", *options)


@pytest.fixture
def bagwise(tmp_path):
    assert os.access(PROGRAM, os.X_OK), "build the program, or name it in $BAGWISE"
    return Bagwise(tmp_path)


@pytest.fixture
def things():
    return [("fruit", "apple pear"), ("tool", "hammer saw")]


@pytest.fixture
def topics():
    """Makes seeded rows in which a share of the words, `signal`, leans toward the class."""

    def make(count, classes=3, signal=0.25, length=8, seed=1):
        rng = random.Random(seed)

        def word(topic):
            if rng.random() < signal:
                return f"t{topic}w{rng.randrange(12)}"
            if rng.random() < 0.1:
                return f"t{rng.randrange(classes)}w{rng.randrange(12)}"
            return f"common{rng.randrange(200)}"

        return [
            (f"c{i % classes}", " ".join(word(i % classes) for _ in range(length)))
            for i in range(count)
        ]

    return make
