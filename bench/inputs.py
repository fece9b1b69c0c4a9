"""The corpora in the other shapes that users' text comes in."""

import csv
import functools
import string
import textwrap
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from harness import SCRATCH, Row, corpus, read_rows, write_lines

FILES = 20_000
CLASSES = 1_000
MESSAGES = 5_000


def imdb() -> Iterable[Row]:
    return read_rows(corpus("imdb"))


def write_table(name: str, rows: Iterable[Row]) -> Path:
    return write_lines(name, map("\t".join, rows))


def write_folder(name: str, files: Iterable[Row], suffix: str) -> Path:
    for number, (label, content) in enumerate(files):
        path = SCRATCH / name / label / f"{number}.{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
    return SCRATCH / name


def as_csv() -> Path:
    path = SCRATCH / "imdb.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("label", "text"), *imdb()])
    return path


def in_cyrillic() -> Path:
    """The same words, so that only the script differs."""
    lower = "".join(chr(ord("а") + place) for place in range(26))
    letters = str.maketrans(string.ascii_letters, lower + lower.upper())
    return write_table("cyrillic.tsv", ((label, text.translate(letters)) for label, text in imdb()))


def in_short_lines() -> Path:
    rows = (
        (label, " ".join(words[start : start + 5]))
        for label, text in imdb()
        if (words := text.split())
        for start in range(0, len(words), 5)
    )
    return write_table("lines.tsv", rows)


def in_files() -> Path:
    return write_folder("files", islice(imdb(), FILES), "txt")


def in_many_classes() -> Path:
    """Arbitrary labels spread each term over many classes, which is the dearest case."""
    rows = (
        (f"class{number % CLASSES}", " ".join(text.split()[:40]))
        for number, (_, text) in enumerate(imdb())
    )
    return write_table("classes.tsv", rows)


def ten_times() -> Path:
    """Each copy has a word of its own, so the documents differ but the vocabulary barely grows."""
    rows = ((label, f"{text} copy{copy}") for copy in range(10) for label, text in imdb())
    return write_table("tenfold.tsv", rows)


def as_message(text: str) -> str:
    body = textwrap.fill(text, 76)
    subject = " ".join(body[:60].split())
    return (
        f"From: sender@example.org\nTo: inbox@example.org\nSubject: {subject}\n"
        f"MIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\n\n{body}\n"
    )


@functools.cache
def mail() -> Path:
    """Newsgroup posts as messages. The groups whose names sort first stand for spam."""
    posts = list(read_rows(corpus("20news", "train")))
    spam = sorted({label for label, _ in posts})[:6]
    spread = (posts[number * len(posts) // MESSAGES] for number in range(MESSAGES))
    messages = (("spam" if label in spam else "ham", as_message(text)) for label, text in spread)
    return write_folder("mail", messages, "eml")


def new_message() -> Path:
    """The post of median length among those that `mail` leaves out."""
    texts = sorted((text for _, text in read_rows(corpus("20news", "test"))), key=len)
    return write_lines("new.eml", [as_message(texts[len(texts) // 2])])
