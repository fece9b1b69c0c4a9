"""bagwise against scikit-learn and fastText, whole process against whole process."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from harness import (
    CORES,
    OUTPUT,
    SCIKIT_LEARN,
    SCRATCH,
    Job,
    corpus,
    measure,
    measure_bagwise,
    megabytes,
    print_table,
    read_rows,
    write_lines,
)

RUNS = 7

# A corpus, our method, and the peers that do the like.
RACES = (
    ("imdb", "multinomial", ["scikit-learn"]),
    ("20news", "multinomial", ["scikit-learn"]),
    ("langid205", "multinomial", ["scikit-learn"]),
    ("imdb", "auto", ["scikit-learn, bigrams", "fastText"]),
)


class Race(NamedTuple):
    title: str
    jobs: dict[str, Job]  # by program, with bagwise first


def scikit_learn(data: Path, recipe: str) -> Job:
    model = SCRATCH / "model.pickle"
    job = Job(
        measure([*SCIKIT_LEARN, "train", recipe, data, model], runs=1),
        measure([*SCIKIT_LEARN, "predict", data, model], runs=1),
        megabytes(model),
    )
    model.unlink()  # it can take gigabytes
    return job


def fasttext(data: Path) -> Job:
    rows = (f"__label__{label} {text}" for label, text in read_rows(data))
    converted, stem = write_lines("data.fasttext", rows), SCRATCH / "fasttext"
    model = stem.with_suffix(".bin")
    return Job(
        measure(
            ["fasttext", "supervised", "-input", converted, "-output", stem, "-thread", CORES],
            runs=1,
        ),
        measure(["fasttext", "predict", model, converted], runs=1),
        megabytes(model),
    )


def measure_peer(peer: str, data: Path) -> Job:
    if peer == "fastText":
        return fasttext(data)
    return scikit_learn(data, "bigrams" if peer.endswith("bigrams") else "multinomial")


def share_right(data: Path) -> str:
    """Of the answers printed last. It shows that the program did the work."""
    pairs = zip(read_rows(data), read_rows(OUTPUT), strict=True)
    share = fmean(true == answer.removeprefix("__label__") for (true, _), (answer, _) in pairs)
    return f"{share:.0%}"


def cells(job: Job, ours: Job) -> list[str | float]:
    ratios = job.train.seconds / ours.train.seconds, job.predict.seconds / ours.predict.seconds
    train, predict = ("" if job is ours else f"{ratio:.1f}x" for ratio in ratios)
    return [job.train.seconds, train, job.predict.seconds, predict, job.train.peak_mb, job.model_mb]


def race() -> list[Race]:
    """Prints the table, and returns its figures for the chart."""
    races = []

    def rows() -> Iterator[list[str | float]]:
        for name, method, peers in RACES:
            data = corpus(name)
            title = f"{name}, {megabytes(data):.0f} MB"
            ours = measure_bagwise(data, method, RUNS)
            jobs = {f"bagwise {method}": ours}
            yield [title, f"**bagwise {method}**", *cells(ours, ours), share_right(data)]
            for peer in peers:
                jobs[peer] = measure_peer(peer, data)
                yield ["", peer, *cells(jobs[peer], ours), share_right(data)]
            races.append(Race(title, jobs))
            if method == "multinomial":
                reading = measure(["env", "LC_ALL=C.UTF-8", "wc", "-w", data], RUNS).seconds
                yield ["", "`wc -w`", reading, "", reading, "", "", "", ""]

    print_table(
        "Against scikit-learn and fastText",
        "Wall time of a whole process, from a text file to a saved model, and from the model and "
        f"the same file to printed labels: the median of {RUNS} runs, or one run for a peer. "
        "scikit-learn is `CountVectorizer` with `MultinomialNB`; fastText is at its defaults, on "
        "all cores. `wc -w` marks the cost of merely reading. Peak memory is that of training. "
        "The last column shows only that each program learnt: it is scored on its training text.",
        [
            "Corpus",
            "Program",
            "Train, s",
            "vs. bagwise",
            "Predict, s",
            "vs. bagwise",
            "Peak, MB",
            "Model, MB",
            "Right",
        ],
        rows(),
        names=2,
    )
    return races
