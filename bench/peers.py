"""bagwise against scikit-learn, fastText and Vowpal Wabbit, whole process against whole process."""

import random
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from harness import (
    CORES,
    OUTPUT,
    SCIKIT_LEARN,
    SCRATCH,
    VOWPAL_WABBIT,
    Job,
    corpus,
    measure,
    measure_bagwise,
    megabytes,
    print_table,
    read_rows,
    spaced_words,
    write_lines,
)

RUNS = 7

# A corpus, our method, and the peers that do the like.
RACES = (
    ("imdb", "multinomial", ["Vowpal Wabbit", "scikit-learn"]),
    ("20news", "multinomial", ["scikit-learn"]),
    ("langid205", "multinomial", ["scikit-learn"]),
    ("imdb", "auto", ["Vowpal Wabbit, bigrams", "fastText", "scikit-learn, bigrams"]),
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


def vowpal_wabbit(data: Path, *, bigrams: bool) -> Job:
    """One pass over two classes. Its input is shuffled and tokenised beforehand, at no charge."""
    labels = sorted({label for label, _ in read_rows(data)})
    rows = [
        f"{2 * labels.index(label) - 1} | {spaced_words(text)}" for label, text in read_rows(data)
    ]
    in_order = write_lines("data.vw", rows)
    random.Random(1).shuffle(rows)
    shuffled, model = write_lines("shuffled.vw", rows), SCRATCH / "model.vw"
    program = [*VOWPAL_WABBIT, "--binary"]
    options = ["-b", "22", "--ngram", "2"] if bigrams else ["-b", "20"]
    job = Job(
        measure([*program, "-d", shuffled, *options, "-f", model], RUNS),
        measure([*program, "-d", in_order, "-t", "-i", model, "-p", "/dev/stdout"], RUNS),
        megabytes(model),
    )
    answers = [labels[float(answer) > 0] for answer in OUTPUT.read_text().split()]
    write_lines(OUTPUT.name, answers)
    return job


def measure_peer(peer: str, data: Path) -> Job:
    if peer.startswith("Vowpal Wabbit"):
        return vowpal_wabbit(data, bigrams=peer.endswith("bigrams"))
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
        "Against the peers",
        "Wall time of a whole process, from a text file to a saved model, and from the model and "
        f"the same file to printed labels: the median of {RUNS} runs, or one run for a slow peer. "
        "Vowpal Wabbit makes one pass, and is given its input shuffled and tokenised. "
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
