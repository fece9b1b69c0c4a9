"""The speed of bagwise in the other cases that users meet. Each function prints one table."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

import inputs
from harness import (
    CORES,
    OUTPUT,
    PROGRAM,
    SCRATCH,
    Command,
    Job,
    corpus,
    measure,
    measure_bagwise,
    megabytes,
    print_table,
    run,
    seconds,
)

METHODS = "multinomial", "auto"
RUNS = 7
MEDIAN = f"The median of {RUNS} runs."

Rows = Iterator[list[str | float]]


def times(job: Job) -> list[float]:
    return [job.train.seconds, job.predict.seconds]


def trained(data: Path, method: str = "auto") -> Path:
    model = SCRATCH / "trained.bw"
    run(PROGRAM, "train", data, "-o", model, "--method", method)
    return model


def message() -> None:
    mail, new, words = inputs.mail(), inputs.new_message(), SCRATCH / "bogofilter"
    words.mkdir(exist_ok=True)
    bogofilter: Command = ["bogofilter", "-C", "-d", words]
    run(*bogofilter, "-s", "-B", mail / "spam")
    run(*bogofilter, "-n", "-B", mail / "ham")
    model = trained(mail)

    def milliseconds(command: Command, runs: int, statuses: range = range(1)) -> float:
        return 1000 * median(seconds(command, stdin=new, statuses=statuses) for _ in range(runs))

    def rows() -> Rows:
        for job, ours, theirs, runs in (
            ("Label it", ["predict"], [], 51),
            ("Learn it", ["learn", "--again", "--label", "ham"], ["-n"], 11),
        ):
            mine = milliseconds([PROGRAM, *ours, model, "-", "--format", "mail"], runs)
            # bogofilter gives its verdict as a status of 0, 1 or 2.
            other = milliseconds([*bogofilter, *theirs], runs, range(3))
            yield [job, str(runs), mine, other, f"{mine / other:.1f}x"]

    print_table(
        "One message",
        f"The median time from process start to exit, for a message of {new.stat().st_size:,} "
        f"bytes. Both programs have learnt {inputs.MESSAGES:,} posts of `20news`, written as mail; "
        f"the `auto` model takes {megabytes(model):.0f} MB.",
        ["Job", "Runs", "bagwise, ms", "bogofilter, ms", "bagwise / bogofilter"],
        rows(),
    )


def changes() -> None:
    data, model = corpus("imdb"), SCRATCH / "trained.bw"
    one: Command = [model, "--label", "pos", "--text", "a fine film"]
    jobs: dict[str, Command] = {
        "`train`": ["train", data, "-o", model],
        "`train --threads 16`": ["train", data, "-o", model, "--threads", 16],
        "`learn` one document": ["learn", *one],
        "`forget` one document": ["forget", *one],
        "`cv`": ["cv", data],
    }

    def rows() -> Rows:
        training = 0.0
        for title, command in jobs.items():
            cost = measure([PROGRAM, *command], RUNS)
            training = training or cost.seconds
            yield [title, cost.seconds, f"{cost.seconds / training:.2f}", cost.peak_mb]

    header = ["Job", "Time, s", "Trainings", "Peak, MB"]
    print_table("Changes and memory", f"`auto` on `imdb`. {MEDIAN}", header, rows())


def shapes() -> None:
    def row(title: str, data: Path, piped: bool = False) -> list[str | float]:
        jobs = [measure_bagwise(data, method, RUNS, piped=piped) for method in METHODS]
        documents = OUTPUT.read_bytes().count(b"\n")
        return [title, megabytes(data), f"{documents:,}", *times(jobs[0]), *times(jobs[1])]

    def rows() -> Rows:
        yield row("TSV", corpus("imdb"))
        yield row("CSV", inputs.as_csv())
        yield row("TSV through a pipe", corpus("imdb"), piped=True)
        yield row("Spelt in Cyrillic letters", inputs.in_cyrillic())
        yield row("Cut into documents of 5 words", inputs.in_short_lines())
        yield row("A folder of files", inputs.in_files())
        yield row(f"{inputs.CLASSES:,} arbitrary classes, 40 words each", inputs.in_many_classes())
        yield row("`langid205`: 205 languages", corpus("langid205"))

    columns = [f"`{method}` {job}, s" for method in METHODS for job in ("train", "predict")]
    print_table(
        "Shapes of input",
        f"All but the last are made from `imdb`. {MEDIAN}",
        ["Input", "MB", "Documents", *columns],
        rows(),
    )


def threads() -> None:
    counts = sorted({CORES, *(2**power for power in range(CORES.bit_length()))})

    def rows() -> Rows:
        for method in METHODS:
            jobs = [measure_bagwise(corpus("imdb"), method, RUNS, "--threads", n) for n in counts]
            alone = jobs[0]
            for count, job in zip(counts, jobs, strict=True):
                yield [
                    f"`{method}`",
                    str(count),
                    job.train.seconds,
                    f"{alone.train.seconds / job.train.seconds:.2f}x",
                    job.predict.seconds,
                    f"{alone.predict.seconds / job.predict.seconds:.2f}x",
                ]

    header = ["Method", "Threads", "Train, s", "Speed-up", "Predict, s", "Speed-up"]
    print_table("Threads", f"On `imdb`. {MEDIAN}", header, rows())


def kernels() -> None:
    def rows() -> Rows:
        for kernel in ("portable", "neon", "avx2", "avx512"):
            if kernel in run("env", f"BAGWISE_KERNEL={kernel}", PROGRAM, "--version"):
                job = measure_bagwise(
                    corpus("imdb"), "multinomial", RUNS, "--threads", 1, kernel=kernel
                )
                yield [f"`{kernel}`", *times(job)]

    print_table(
        "Kernels",
        f"`multinomial` on `imdb`, on one thread, with each that this processor has. {MEDIAN}",
        ["Kernel", "Train, s", "Predict, s"],
        rows(),
    )


def growth() -> None:
    def rows() -> Rows:
        tenfold = inputs.ten_times()
        for method in METHODS:
            small, large = (measure_bagwise(d, method, RUNS) for d in (corpus("imdb"), tenfold))
            for job, a, b in (
                ("train", small.train, large.train),
                ("predict", small.predict, large.predict),
            ):
                ratio = f"{b.seconds / a.seconds:.1f}x"
                yield [f"`{method}` {job}", a.seconds, b.seconds, ratio, a.peak_mb, b.peak_mb]
        tenfold.unlink()

    print_table(
        "Growth",
        "`imdb` against ten copies of it, each with one word of its own added to every document, "
        f"so that the vocabulary barely grows. {MEDIAN}",
        ["Job", "Once, s", "Ten times, s", "Ratio", "Peak once, MB", "Peak ten times, MB"],
        rows(),
    )


def stream() -> None:
    data = corpus("imdb")
    command: Command = [PROGRAM, "predict", trained(data)]
    print_table(
        "A long stream",
        "`predict` with the `auto` model of `imdb`, given that corpus again and again through a "
        "pipe. One run each.",
        ["Input, MB", "Time, s", "Peak, MB"],
        ([n * megabytes(data), *measure(command, 1, [data] * n)] for n in (1, 4, 16, 32)),
        names=0,
    )
