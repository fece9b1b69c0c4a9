"""Learning curves: accuracy from a few labels, with unlabelled text and with suggestions."""

import argparse
import json
import random
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from harness import (
    PROGRAM,
    SCRATCH,
    Row,
    corpus,
    print_setting,
    print_table,
    read_rows,
    run,
    write_lines,
)

SUITE = "clinc10 20news banking77 subj zh_waimai sms_spam trec r52"
SIZES = (100, 200, 400, 800)
POOL_SIZE = 5000
BATCH = 20
WAYS = ("At random", "With the pool", "Suggested, with the pool")
MODEL = SCRATCH / "few.bw"


def train(rows: list[Row], *options: str | Path) -> None:
    lines = ["label\ttext", *("\t".join(row) for row in rows)]
    run(PROGRAM, "train", write_lines("labelled.tsv", lines), "-o", MODEL, *options)


def accuracy(name: str) -> float:
    scores = json.loads(run(PROGRAM, "test", MODEL, corpus(name, "test"), "--json"))
    return 100 * float(scores["accuracy"])


def curves(name: str, seed: int) -> Iterator[list[float]]:
    """For each size, the accuracy of each way. All start from one example of each class."""
    rows = list(read_rows(corpus(name, "train")))
    pool = random.Random(seed).sample(rows, min(POOL_SIZE, len(rows)))
    texts = write_lines("pool.jsonl", (json.dumps({"text": text}) for _, text in pool))
    chosen = list({row[0]: row for row in pool}.values())
    drawn = chosen + [row for row in pool if row not in chosen]
    for size in SIZES:
        figures = []
        for options in (), ("--unlabelled", texts):
            train(drawn[:size], *options)
            figures.append(accuracy(name))
        train(chosen, "--unlabelled", texts)
        while len(chosen) < size:
            top = min(BATCH, size - len(chosen))
            lines = run(PROGRAM, "suggest", MODEL, texts, "--top", top, "--json").split("\n")[:-1]
            chosen += [pool[json.loads(line)["document"] - 1] for line in lines]
            train(chosen, "--unlabelled", texts)
        yield [*figures, accuracy(name)]


def table(names: list[str], seeds: int) -> Iterator[list[str | float]]:
    found = []
    for name in names:
        runs = [list(curves(name, seed)) for seed in range(seeds)]
        found.append(mean_of(runs))
        for size, row in zip(SIZES, found[-1], strict=True):
            yield [name, str(size), *row]
    for size, row in zip(SIZES, mean_of(found), strict=True):
        yield ["mean", str(size), *row]


def mean_of(tables: list[list[list[float]]]) -> list[list[float]]:
    return [
        [fmean(cells) for cells in zip(*rows, strict=True)] for rows in zip(*tables, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=SUITE.split())
    parser.add_argument("--seeds", type=int, default=3, help="how many pools to average over")
    arguments = parser.parse_args()
    print_setting()
    print_table(
        "Few labels",
        f"Accuracy on the test set, in percent, averaged over {arguments.seeds} pools of "
        f"{POOL_SIZE:,} training texts. Suggestions come {BATCH} at a time.",
        ["Corpus", "Labels", *WAYS],
        table(arguments.corpora, arguments.seeds),
    )


if __name__ == "__main__":
    main()
