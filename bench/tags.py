"""Taggers: micro-F1 beside an SVM and fastText, and time and memory as the labels multiply."""

import argparse
import json
import lzma
import os
import random
import re
import sys
import time
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
from accuracy import SPACED_PUNCTUATION, lines_of, percent
from harness import (
    CORES,
    PROGRAM,
    SCRATCH,
    figure,
    measure,
    megabytes,
    print_setting,
    print_table,
    run,
    write_lines,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

FASTTEXT_OPTIONS = "-loss one-vs-all -epoch 25 -lr 0.5 -wordNgrams 2 -dim 50 -bucket 200000"
LABEL = re.compile(r"__label__(\S+)")
BEST = 20  # the labels of a text that a peer's threshold is applied to
INVENTED = 100_000
RUNS = 3

Document = tuple[set[str], str]
Tags = list[set[str]]
Scores = list[dict[str, float]]
Tagger = Callable[[list[Document], list[Document]], Tags]
Scorer = Callable[[list[Document], list[Document]], Scores]


def read(path: Path) -> list[Document]:
    data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    return [(set(LABEL.findall(line)), LABEL.sub("", line)) for line in lines_of(data.decode())]


def write(name: str, documents: list[Document]) -> Path:
    lines = ("".join(f"__label__{tag} " for tag in sorted(tags)) + text for tags, text in documents)
    return write_lines(name, lines)


def micro_f1(documents: list[Document], given: Tags) -> float:
    pairs = [(true, ours) for (true, _), ours in zip(documents, given, strict=True)]
    return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def tags_from(model: Path, test: Path) -> Tags:
    answers = lines_of(run(PROGRAM, "predict", model, test, "--json"))
    return [set(json.loads(answer)["labels"]) for answer in answers]


def bagwise(training: list[Document], test: list[Document]) -> Tags:
    model = SCRATCH / "tagger.bw"
    run(PROGRAM, "train", write("training.txt", training), "--tags", "-o", model)
    return tags_from(model, write("test.txt", test))


def svm(training: list[Document], test: list[Document]) -> Scores:
    terms, labels = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), MultiLabelBinarizer()
    model = OneVsRestClassifier(LinearSVC(), n_jobs=CORES).fit(
        terms.fit_transform(text for _, text in training),
        labels.fit_transform([tags for tags, _ in training]),
    )
    rows = model.decision_function(terms.transform(text for _, text in test))
    return [{labels.classes_[i]: row[i] for i in np.argsort(-row)[:BEST]} for row in rows]


def fasttext(training: list[Document], test: list[Document]) -> Scores:
    def converted(name: str, documents: list[Document]) -> Path:
        spaced = [(tags, text.lower().translate(SPACED_PUNCTUATION)) for tags, text in documents]
        return write(name, spaced)

    with TemporaryDirectory(dir=SCRATCH) as folder:
        files = "-input", converted("training.txt", training), "-output", f"{folder}/model"
        run("fasttext", "supervised", *files, "-thread", CORES, *FASTTEXT_OPTIONS.split())
        output = run(
            "fasttext", "predict-prob", f"{folder}/model.bin", converted("test.txt", test), BEST
        )
    rows = (line.replace("__label__", "").split() for line in lines_of(output))
    return [dict(zip(row[::2], map(float, row[1::2]), strict=True)) for row in rows]


def tuned(score: Scorer) -> Tagger:
    """Chooses the threshold on a fifth of the training set, and then trains on all of it."""

    def tag(training: list[Document], test: list[Document]) -> Tags:
        held = training[::5]
        scores = score([each for place, each in enumerate(training) if place % 5], held)
        verdicts = sorted(
            (-value, label in true)
            for (true, _), row in zip(held, scores, strict=True)
            for label, value in row.items()
        )
        wanted = sum(len(true) for true, _ in held)
        right = accumulate(int(verdict) for _, verdict in verdicts)
        best = np.argmax([count / (given + wanted) for given, count in enumerate(right, 1)])
        least = -verdicts[int(best)][0]
        return [{tag for tag in row if row[tag] >= least} for row in score(training, test)]

    return tag


def contest(corpora: dict[str, list[Path]], taggers: dict[str, Tagger]) -> None:
    def rows() -> Iterator[list[str]]:
        figures: dict[str, list[float]] = {name: [] for name in taggers}
        for corpus, files in corpora.items():
            training, test = map(read, files)
            row = [f"`{corpus}`", f"{len(set().union(*(tags for tags, _ in training)))}"]
            for name, tagger in taggers.items():
                start = time.perf_counter()
                figures[name].append(micro_f1(test, tagger(training, test)))
                row += [percent(figures[name][-1]), figure(time.perf_counter() - start)]
            yield row
        means = (f"**{percent(fmean(column))}**" for column in figures.values())
        yield ["**mean**", "", *(cell for mean in means for cell in (mean, ""))]

    print_table(
        "Tags",
        "Micro-F1 on the test set, in percent, and the seconds that one run takes to train, choose "
        "a threshold and tag that set. The SVM is one-against-the-rest `LinearSVC` on TF-IDF of "
        f"words and pairs. fastText has `{FASTTEXT_OPTIONS}`. Both choose their threshold on a "
        "fifth of the training set, and are then trained again on all of it.",
        ["Corpus", "Labels", *(title for name in taggers for title in (name, "s"))],
        rows(),
    )


def invent(labels: int, count: int, seed: int) -> list[Document]:
    """Each of a text's 1 to 3 labels gives 3 words that it shares with a few others. 20 more words
    say nothing, and the commonest of those come to have a sum in every label."""
    rng = random.Random(seed)
    common = list(accumulate(1 / rank for rank in range(1, 20_001)))

    def document() -> Document:
        own = rng.sample(range(labels), rng.randint(1, 3))
        words = [f"{2 * label + rng.randrange(10)}x" for label in own for _ in range(3)]
        words += map(str, rng.choices(range(len(common)), cum_weights=common, k=20))
        rng.shuffle(words)
        return {f"tag{label}" for label in own}, " ".join(words)

    return [document() for _ in range(count)]


def growth() -> None:
    def rows() -> Iterator[list[str | float]]:
        model = SCRATCH / "many.bw"
        for labels in 100, 1_000, 10_000:
            test = invent(labels, INVENTED // 10, seed=2)
            files = write("many.txt", invent(labels, INVENTED, seed=1)), write("test.txt", test)
            training = measure([PROGRAM, "train", files[0], "--tags", "-o", model], RUNS)
            tagging = measure([PROGRAM, "predict", model, files[1]], RUNS)
            f1 = percent(micro_f1(test, tags_from(model, files[1])))
            yield [f"{labels:,}", *training, megabytes(model), *tagging, f1]

    print_table(
        "Many labels",
        f"Training on {INVENTED:,} invented texts of about 26 words, and tagging a tenth as many "
        f"new ones: the median of {RUNS} runs. Micro-F1 shows only that the model learnt.",
        ["Labels", "Train, s", "Peak, MB", "Model, MB", "Predict, s", "Peak, MB", "Micro-F1"],
        rows(),
    )


def main() -> None:
    folder = Path(os.environ["BAGWISE_CORPORA"])
    parser = argparse.ArgumentParser("bench/run tags", description=__doc__)
    parser.add_argument(
        "--cooking", type=Path, default=folder, help="the folder of cooking.train and cooking.valid"
    )
    parser.add_argument("--no-peers", action="store_true", help="score bagwise alone")
    arguments = parser.parse_args()
    corpora = {
        name: [folder / f"{name}.{part}.txt.xz" for part in ("train", "test")]
        for name in ("reuters90", "goemotions")
    } | {"cooking": [arguments.cooking / f"cooking.{part}" for part in ("train", "valid")]}
    for path in (path for files in corpora.values() for path in files if not path.is_file()):
        sys.exit(f"{path} is missing. docs/development.md lists the corpora.")

    print_setting()
    peers = {} if arguments.no_peers else {"SVM": tuned(svm), "fastText": tuned(fasttext)}
    contest(corpora, {"bagwise": bagwise, **peers})
    growth()


if __name__ == "__main__":
    main()
