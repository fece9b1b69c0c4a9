"""train --keywords and --unlabelled."""

import csv

import pytest

KEYWORDS = [(f"c{topic}", f"t{topic}w{word}") for topic in range(3) for word in range(2)]


@pytest.fixture
def pool(bagwise, topics):
    texts = "".join(f"{i},{text}\n" for i, (_, text) in enumerate(topics(1500, signal=0.5)))
    return bagwise.write("pool.csv", "id,answer\n" + texts)


def test_keywords_need_no_labelled_input_and_promise_nothing(bagwise, pool):
    keywords = bagwise.table(KEYWORDS, "keywords.tsv")
    summary = bagwise.log("train", "--keywords", keywords, "--unlabelled", pool, "-o", "m.bw")
    for shown in summary, bagwise.run("inspect", "m.bw"):
        assert "6 keywords and 1,500 unlabelled documents" in shown
    assert "too few labelled documents" in summary
    assert bagwise.record("inspect", "m.bw")["expected_accuracy"] is None
    assert bagwise.answer("m.bw", "t2w9 t2w10")["label"] == "c2"  # which only the pool can tell
    done = bagwise.succeed("predict", "m.bw", "--text", "t2w0", "--precision", 0.9)
    assert done.stdout.startswith(b"\t") and b"too few labelled documents" in done.stderr


def test_a_cell_may_list_several_keywords(bagwise):
    listed = [("food", "rice, ice cream;bread|;)|"), ("money", "1,000\n银行、bill")]
    single = [("food", word) for word in ("rice", "ice cream", "bread", ";)")]
    single += [("money", word) for word in ("1,000", "银行", "bill")]
    for name, rows in ("listed", listed), ("single", single):
        with (bagwise.folder / "words.csv").open("w", newline="", encoding="utf-8") as table:
            csv.writer(table).writerows([("label", "text"), *rows])
        assert "Read 7 keywords" in bagwise.log("train", "--keywords", "words.csv", "-o", name)
    assert bagwise.read("listed") == bagwise.read("single")
    assert bagwise.answer("listed", "some bread")["label"] == "food"


def test_the_summary_shows_which_classes_came_from_keywords(bagwise, things):
    options = "--keywords", bagwise.table(KEYWORDS, "keywords.tsv"), "-o", "m.bw"
    alone = bagwise.log("train", *options)
    assert "only keywords: c0, c1, c2." in alone
    assert "0 terms" not in alone and "--unlabelled" not in alone
    assert "--unlabelled" in bagwise.log("train", bagwise.table(things), *options)


def test_a_pool_alone_is_not_enough(bagwise, pool):
    assert "INPUT" in bagwise.refused("train", "--unlabelled", pool, "-o", "m.bw", status=2)


def test_labels_in_the_pool_are_ignored_and_either_spelling_works(bagwise, topics):
    rows, texts = topics(30), topics(300, seed=2)
    labelled = bagwise.table(texts, "labelled.tsv")
    plain = bagwise.write("plain.txt", "".join(f"{text}\n" for _, text in texts))
    first = bagwise.train(rows, "--unlabelled", labelled, name="first.bw")
    assert bagwise.read(first) == bagwise.read(bagwise.train(rows, "--unlabeled", plain))
    found = bagwise.record("inspect", first)
    assert (found["documents"], found["unlabelled"]) == (30, 300)


def test_learn_adds_them_later(bagwise, topics, pool):
    extras = "--keywords", bagwise.table(KEYWORDS, "keywords.tsv"), "--unlabelled", pool
    model = bagwise.train(topics(30))
    bagwise.run("learn", model, *extras)
    assert bagwise.read(model) == bagwise.read(bagwise.train(topics(30), *extras, name="whole.bw"))


def test_they_are_for_auto(bagwise, things, pool):
    arguments = "train", bagwise.table(things), "-o", "m.bw", "--method", "multinomial"
    for option in ("--unlabelled", pool), ("--keywords", "table.tsv"):
        done = bagwise.attempt(*arguments, *option)
        assert done.returncode > 0 and b"auto" in done.stderr
    assert "m.bw" not in bagwise.files()
