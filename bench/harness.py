"""What the benchmarks share: the corpora, whole-process measurements, and Markdown tables."""

import functools
import lzma
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("BAGWISE", ROOT / "build/bagwise")).resolve()
SCIKIT_LEARN = [sys.executable, str(ROOT / "bench/scikit_learn.py")]
VOWPAL_WABBIT = [
    sys.executable,
    "-c",
    "import sys, vowpalwabbit; vowpalwabbit.Workspace(arg_list=sys.argv[1:]).finish()",
    "--quiet",
]
CORES = len(os.sched_getaffinity(0))

_scratch = tempfile.TemporaryDirectory(prefix="bagwise-bench-")
SCRATCH = Path(_scratch.name)
OUTPUT = SCRATCH / "output"  # what the command measured last printed

Command = Sequence[str | int | Path]
Row = tuple[str, str]


@functools.cache
def corpus(name: str, part: str = "all") -> Path:
    """An unpacked corpus. `part` is train, test or all."""
    path = SCRATCH / f"{name}.{part}.tsv"
    with path.open("wb") as unpacked:
        for each in ("train", "test") if part == "all" else (part,):
            packed = Path(os.environ["BAGWISE_CORPORA"], f"{name}.{each}.tsv.xz")
            if not packed.is_file():
                sys.exit(f"{packed} is missing. docs/development.md lists the corpora.")
            unpacked.write(lzma.decompress(packed.read_bytes()))
    return path


def read_rows(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8", newline="\n") as lines:
        for line in lines:
            label, _, rest = line.removesuffix("\n").partition("\t")
            yield label, rest


def spaced_words(text: str) -> str:
    """The text as Vowpal Wabbit is given it."""
    return " ".join(re.findall(r"\w+", text.lower()))


def write_lines(name: str, lines: Iterable[str]) -> Path:
    path = SCRATCH / name
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def megabytes(path: Path) -> float:
    files = [path] if path.is_file() else [each for each in path.rglob("*") if each.is_file()]
    return sum(file.stat().st_size for file in files) / 1e6


def check(done: subprocess.CompletedProcess[bytes], statuses: Container[int] = (0,)) -> None:
    if done.returncode not in statuses:
        reason = done.stderr.decode(errors="replace")[-1000:]
        sys.exit(f"{' '.join(done.args)} exited with {done.returncode}:\n{reason}")


def run(*command: str | int | Path) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True)
    check(done)
    return done.stdout.decode()


def seconds(
    command: Command,
    *,
    stdin: Path = Path(os.devnull),
    pipe: Sequence[Path] = (),
    statuses: Container[int] = (0,),
) -> float:
    """The wall time from start to exit. `pipe` names files for `cat` to feed it."""
    with ExitStack() as stack:
        output = stack.enter_context(OUTPUT.open("wb"))
        source = (
            stack.enter_context(subprocess.Popen(["cat", *pipe], stdout=subprocess.PIPE)).stdout
            if pipe
            else stack.enter_context(stdin.open("rb"))
        )
        start = time.perf_counter()
        done = subprocess.run(
            list(map(str, command)), stdin=source, stdout=output, stderr=subprocess.PIPE
        )
        elapsed = time.perf_counter() - start
    check(done, statuses)
    return elapsed


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


def measure(command: Command, runs: int, pipe: Sequence[Path] = ()) -> Cost:
    """The median time, and the highest resident memory."""
    # A child of Python would inherit Python's peak; a child of GNU time starts small.
    log = SCRATCH / "peak"
    os.sync()  # or the command's fsync would wait for files that others wrote
    times, peaks = [], []
    for _ in range(runs):
        times.append(seconds(["time", "-f", "%M", "-o", log, *command], pipe=pipe))
        peaks.append(int(log.read_text()) * 1024 / 1e6)
    return Cost(median(times), max(peaks))


class Job(NamedTuple):
    """Training on some documents, then labelling the same ones."""

    train: Cost
    predict: Cost
    model_mb: float


def measure_bagwise(
    data: Path, method: str, runs: int, *options: str | int, kernel: str = "", piped: bool = False
) -> Job:
    model = SCRATCH / "measured.bw"
    program: Command = ["env", f"BAGWISE_KERNEL={kernel}", PROGRAM] if kernel else [PROGRAM]
    source: Command = ["-", "--format", "tsv"] if piped else [data]
    pipe = [data] if piped else []
    training = [*program, "train", *source, "-o", model, "--method", method, *options]
    return Job(
        measure(training, runs, pipe),
        measure([*program, "predict", model, *source, *options], runs, pipe),
        megabytes(model),
    )


def figure(number: float) -> str:
    """Three significant digits, or a whole number."""
    return f"{number:,.0f}" if number >= 99.95 else f"{number:#.3g}"


def print_table(
    title: str,
    method: str,
    header: Sequence[str],
    rows: Iterable[Sequence[str | float]],
    names: int = 1,
) -> None:
    """Prints each row as it comes. The first `names` columns are aligned left."""
    print(f"\n## {title}\n\n{method}\n")
    print("|", " | ".join(header), "|")
    print("|" + "---|" * names + "--:|" * (len(header) - names), flush=True)
    for row in rows:
        cells = (cell if isinstance(cell, str) else figure(cell) for cell in row)
        print("|", " | ".join(cells), "|", flush=True)


def machine() -> str:
    named = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{named[1] if named else platform.machine()}, {CORES} cores"


def print_setting() -> None:
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    print(
        f"{machine()}; {system}; {run(PROGRAM, '--version').strip()};",
        f"scikit-learn {version('scikit-learn')} on Python {platform.python_version()}.",
    )
