#!/usr/bin/env python3
"""Times `fit` on imdb, in memory, against CountVectorizer with MultinomialNB.

Needs bagwise and scikit-learn installed, and BAGWISE_CORPORA naming a folder with
imdb.train.tsv.xz and imdb.test.tsv.xz. Exits 1 if the same method is less than 30 times as fast.
"""

import lzma
import os
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import bagwise

TARGET = 30


def read_imdb(folder: Path) -> tuple[list[str], list[str]]:
    texts, labels = [], []
    for part in ("train", "test"):
        with lzma.open(
            folder / f"imdb.{part}.tsv.xz", "rt", encoding="utf-8", newline="\n"
        ) as rows:
            for row in rows:
                label, text = row.split("\t", 1)
                labels.append(label)
                texts.append(text)
    return texts, labels


def time_fit(title: str, model: Any, texts: list[str], labels: list[str], runs: int) -> float:
    """Prints the median time, with the accuracy on the training texts to show that it learnt."""
    wall, processor = [], []
    for _ in range(runs):
        wall_start, processor_start = time.perf_counter(), time.process_time()
        model.fit(texts, labels)
        wall.append(time.perf_counter() - wall_start)
        processor.append(time.process_time() - processor_start)
    accuracy = model.score(texts[::10], labels[::10])
    print(f"{title:34}{median(wall):8.3f}{median(processor):8.3f}{accuracy:10.1%}", flush=True)
    return median(wall)


def main() -> int:
    if not (folder := os.environ.get("BAGWISE_CORPORA")):
        print("skipped: BAGWISE_CORPORA is not set")
        return 0
    texts, labels = read_imdb(Path(folder))
    cores = len(os.sched_getaffinity(0))
    print(f"imdb: {len(texts):,} texts, {sum(map(len, texts)) / 1e6:.0f} MB; {cores} cores")
    print(f"{'':34}{'wall s':>8}{'CPU s':>8}{'accuracy':>10}")

    peer = make_pipeline(CountVectorizer(), MultinomialNB())
    theirs = time_fit("CountVectorizer + MultinomialNB", peer, texts, labels, 3)
    ours = time_fit("multinomial", bagwise.Classifier(method="multinomial"), texts, labels, 9)
    one_thread = bagwise.Classifier(method="multinomial", threads=1)
    time_fit("multinomial, one thread", one_thread, texts, labels, 9)
    time_fit("auto", bagwise.Classifier(), texts, labels, 3)

    print(f"multinomial is {theirs / ours:.0f} times as fast; the target is {TARGET}")
    return int(theirs / ours < TARGET)


if __name__ == "__main__":
    sys.exit(main())
