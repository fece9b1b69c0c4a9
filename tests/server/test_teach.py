"""A sitting of bagwise teach, through the requests that its page makes."""

import csv
import io
import json
import random
import resource
import stat

import pytest


class Sitting:
    def __init__(self, bagwise, eventually, *options, source="pool.csv"):
        self.server = bagwise.start("teach", source, "-o", "pool.bw", "--no-browser", *options)
        self.eventually, self.view = eventually, self.server.ask("/view")

    def do(self, path, **body):
        self.view = self.server.ask(f"/{path}", body)
        return self.view

    def settle(self, *, tested=False):
        def settled():
            self.view = self.server.ask("/view")
            return not self.view["learning"] and not (tested and self.view["testing"])

        self.eventually(settled)
        assert self.view["problem"] is None
        return self.view

    @property
    def text(self):
        return "".join(self.view["document"]["text"][::2])

    def label(self, category):
        text = self.text
        self.do("label", document=self.view["document"]["id"], category=category)
        return text

    def skip(self):
        self.do("skip", document=self.view["document"]["id"])

    def add(self, *names):
        for name in names:
            self.do("add", name=name)

    def categories(self, field):
        return {each["name"]: each[field] for each in self.view["categories"]}

    def download(self):
        reply = self.server.fetch("/download")
        assert reply.status == 200, reply.data
        return list(csv.DictReader(io.StringIO(reply.data.decode("utf-8-sig"), newline="")))


@pytest.fixture
def sit(bagwise, eventually):
    def start(texts=None, *options, **more):
        if texts is not None:
            with (bagwise.path / "pool.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
        return Sitting(bagwise, eventually, *options, **more)

    return start


def saved(bagwise):
    lines = (bagwise.path / "pool.labels.jsonl").read_text(encoding="utf-8").split("\n")
    return [(line["label"], line["text"]) for line in map(json.loads, lines[:-1])]


def test_the_page_needs_its_token_and_loads_nothing_else(sit):
    server, other = sit(["a", "b"]).server, sit().server
    policy = server.fetch("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert len(server.prefix) == 33 and server.prefix != other.prefix
    server.refused(403, "/view", headers={"Host": "other.example"})
    server.refused(403, "/undo", {}, headers={"Origin": "http://other.example"})
    server.refused(415, "/undo", {}, headers={"Content-Type": "text/plain"})
    for prefix in ["", "/", other.prefix, server.prefix[:-1]]:
        server.prefix = prefix
        for path in ["/", "/view", "/download"]:
            server.refused(403, path)


def test_each_label_is_on_disk_and_a_killed_sitting_resumes(bagwise, sit, topics):
    truth = {text: label for label, text in topics[:300]}
    sitting = sit(truth)
    sitting.add("c0", "c1", "c2", "c3", "unused")
    sitting.do("keywords", category="c0", accept=["t0w1"], reject=["w5"])
    given = []
    for _ in range(12):
        given.append((truth[sitting.text], sitting.label(truth[sitting.text])))
        assert saved(bagwise) == given
    sitting.skip()
    sitting.server.kill()

    resumed = sit()
    assert (resumed.view["labelled"], resumed.view["skipped"]) == (12, 1)
    for field in ["labels", "keywords"]:
        assert resumed.categories(field) == sitting.categories(field)
    resumed.do("undo")
    assert resumed.text == given[-1][1] and saved(bagwise) == given[:-1]
    resumed.server.stop()
    bagwise.run("train", "pool.labels.jsonl", "-o", "again.bw")
    assert bagwise.held("again.bw").items() <= bagwise.held("pool.bw").items()
    assert sum(bagwise.held("pool.bw").values()) == 11
    assert stat.S_IMODE((bagwise.path / "pool.labels.jsonl").stat().st_mode) == 0o600


@pytest.mark.parametrize("learnable", [True, False])
def test_the_accuracy_is_honest(sit, topics, learnable):
    rng = random.Random(2)
    truth = {text: label if learnable else f"c{rng.randrange(4)}" for label, text in topics}
    sitting = sit(truth)
    sitting.add("c0", "c1", "c2", "c3")
    assert "right" not in sitting.view["accuracy"]
    drawn = 0
    for i in range(160):
        if i % 8 == 0:
            sitting.settle()
        document = sitting.view["document"]
        assert not (document["random"] and ("guess" in document or len(document["text"]) > 2))
        drawn += document["random"]
        sitting.label(truth[sitting.text])
    accuracy = sitting.settle(tested=True)["accuracy"]
    assert 40 <= accuracy["tests"] == drawn < 80

    rows = sitting.download()
    rest = [row["category"] == truth[row["text"]] for row in rows if row["labelled_by"] != "person"]
    actual = sum(rest) / len(rest)
    assert len(rest) == len(truth) - 160 and (actual > 0.55) == learnable
    assert accuracy["low"] - 0.1 < actual < accuracy["high"] + 0.1
    for each in sitting.view["categories"]:
        given = sum(row["category"] == each["name"] for row in rows)
        assert given == each["person_rows"] + each["model_rows"]


def test_keywords_alone_make_a_model_and_more_are_suggested(bagwise, sit, topics):
    words = bagwise.jsonl((f"c{c}", f"t{c}w{w}") for c in range(4) for w in range(3))
    sitting = sit([text for _, text in topics], "--keywords", words)
    assert sitting.settle()["has_model"]
    first, second = sitting.categories("suggested")["c1"][:2]
    assert first.startswith("t1w")
    sitting.do("keywords", category="c1", accept=[first], reject=[second, "t1w0"])
    sitting.server.stop()
    sitting = sit(None, "--keywords", words)
    sitting.settle()
    assert sitting.categories("keywords")["c1"] == ["t1w1", "t1w2", first]
    assert not {first, second, "t1w0"} & set(sitting.categories("suggested")["c1"])


def test_a_cell_may_list_several_keywords(bagwise, sit):
    words = bagwise.jsonl([("fruit", "apple, pear"), ("tool", "saw; claw hammer")])
    found = sit(["an apple", "a saw"], "--keywords", words).categories("keywords")
    assert found == {"fruit": ["apple", "pear"], "tool": ["saw", "claw hammer"]}


def test_categories_can_be_renamed_merged_and_removed(bagwise, sit):
    sitting = sit(["one", "two", "three", "four"])
    sitting.add("spare", "Fruit", " FRUIT ", "tool", "rock")
    assert list(sitting.categories("labels")) == ["spare", "Fruit", "tool", "rock"]
    texts = [sitting.label(name) for name in ["Fruit", "tool", "rock"]]
    refused = sitting.server.refused
    assert "merge" in refused(409, "/change", {"category": "tool", "name": "fruit"})
    assert "merge" in refused(409, "/remove", {"category": "tool"})
    refused(409, "/add", {"name": " "})
    refused(409, "/add", {"name": "half", "accept": ["x" * 1000]})
    sitting.do("remove", category="spare")
    sitting.do("change", category="Fruit", name="food", accept=["ripe"])
    sitting.do("remove", category="food", into="rock")
    assert sitting.categories("keywords") == {"tool": [], "rock": ["ripe"]}
    assert saved(bagwise) == list(zip(["rock", "tool", "rock"], texts, strict=True))


def test_copies_blanks_and_skips(sit):
    texts = ["n/a", " n/a\n", "", "=1+1", 'a "b",\nc', "n/a"]
    sitting = sit(texts)
    sitting.add("=x", "y")
    assert sitting.view["rows"] == 5
    while "document" in sitting.view:
        sitting.label("y") if sitting.text == "n/a" else sitting.skip()
    assert sitting.categories("person_rows") == {"=x": 0, "y": 3}
    rows = sitting.download()
    assert [row["text"] for row in rows] == texts
    assert [row["labelled_by"] for row in rows] == ["person", "person", "", "", "", "person"]
    assert sitting.do("unskip")["skipped"] == 0 and sitting.text != "n/a"


def test_two_windows_or_two_commands_lose_no_label(bagwise, sit):
    one, two = sit([f"text {i}" for i in range(9)]), sit()
    one.add("a")
    stale = {"document": one.view["document"]["id"], "category": "a"}
    first = one.label("a")
    for sitting in [one, two]:
        assert "another window" in sitting.server.refused(409, "/label", stale)
    two.settle()
    second = two.label("a")
    one.add("b")
    assert saved(bagwise) == [("a", first), ("a", second)] and one.view["labelled"] == 2


def test_a_label_that_cannot_be_saved_is_not_taken(bagwise, sit):
    sitting = sit([f"text number {i}" for i in range(9)])
    sitting.add("a")
    first, second = sitting.label("a"), sitting.text
    size = (bagwise.path / "pool.labels.jsonl").stat().st_size
    pid, unlimited = sitting.server.process.pid, resource.RLIM_INFINITY
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size + 5, unlimited))
    body = {"document": sitting.view["document"]["id"], "category": "a"}
    assert "cannot save" in sitting.server.refused(503, "/label", body)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert sitting.settle()["labelled"] == 1 and sitting.label("a") == second
    assert saved(bagwise) == [("a", first), ("a", second)]


def test_labels_outlast_changes_to_the_input(bagwise, sit):
    sitting = sit(["apple", "saw"])
    sitting.add("fruit", "tool")
    for _ in range(2):
        sitting.label({"apple": "fruit", "saw": "tool"}[sitting.text])
    sitting.server.stop()
    rows = sit(["sharp saw", "apple"]).download()
    assert [(row["category"], row["labelled_by"]) for row in rows] == [
        ("tool", "model"),
        ("fruit", "person"),
    ]


def test_labels_that_the_input_has_can_be_taken_over(bagwise, sit):
    (bagwise.path / "pool.csv").write_text("category,text\nfruit,apple\n,ripe apple\ntool,saw\n")
    sitting = sit(None, "--label-column", "category")
    assert saved(bagwise) == [("fruit", "apple"), ("tool", "saw")] and sitting.text == "ripe apple"
    assert [(row["category"], row["category_2"]) for row in sitting.download()] == [
        ("fruit", "fruit"),
        ("", "fruit"),
        ("tool", "tool"),
    ]


def test_rows_that_disagree_on_a_text_are_reported(bagwise, sit):
    rows = "category,text\nfruit,apple\nFruit,apple\ntool,saw\nfirm,apple\n"
    (bagwise.path / "pool.csv").write_text(rows)
    sitting = sit(None, "--label-column", "category")
    assert saved(bagwise) == [("fruit", "apple"), ("tool", "saw")]
    assert "another label: 1, from line 5." in " ".join(sitting.server.log().split())


def test_a_folder_comes_back_as_a_list(bagwise, sit):
    (bagwise.path / "notes").mkdir()
    for name, text in [("a.txt", "an apple"), ("b.txt", " =a saw")]:
        (bagwise.path / "notes" / name).write_text(text)
    sitting = sit(source="notes/")
    sitting.do("add", name="=fruit", accept=["apple"])
    sitting.do("add", name="tool", accept=["saw"])
    assert sitting.view["files"]["download"] == "notes-labelled.csv"
    assert [(row["source"][-5:], row["category"]) for row in sitting.download()] == [
        ("a.txt", "'=fruit"),
        ("b.txt", "tool"),
    ]
    assert sitting.download()[1]["text"] == "' =a saw"


def test_it_overwrites_nothing_that_it_did_not_make(bagwise, things):
    source = bagwise.jsonl(things)
    bagwise.train(things, name="trained.bw")
    (bagwise.path / "mine.labels.jsonl").write_text('{"label": "a", "text": "b", "who": "c"}\n')
    before = {path: path.read_bytes() for path in bagwise.path.iterdir()}
    for args, words in [
        ([source, "-o", "trained.bw"], "left as it is"),
        ([source, "-o", source], "left as it is"),
        ([source, "-o", "mine.bw"], "mine.labels.jsonl:1"),
        (["-", "-o", "new.bw"], "file or a folder"),
    ]:
        done = bagwise.attempt("teach", *args, "--no-browser")
        assert done.returncode in (1, 2) and words in done.stderr
    assert {path: path.read_bytes() for path in bagwise.path.iterdir()} == before


def test_it_keeps_what_another_command_taught_the_model(bagwise, sit, eventually):
    sitting = sit([f"text number {i}" for i in range(9)])
    sitting.add("a", "b")
    sitting.label("a"), sitting.label("b")
    sitting.settle()
    model = bagwise.path / "pool.bw"
    server = bagwise.serve(model, "--allow-changes")
    assert server.learn("a correction", "c") == 3
    server.stop()
    corrected = model.read_bytes()

    sitting.label("a")
    eventually(lambda: "left as it is" in (sitting.server.ask("/view")["problem"] or ""))
    again = bagwise.attempt("teach", "pool.csv", "-o", "pool.bw", "--no-browser")
    assert again.returncode == 1 and "left as it is" in again.stderr
    assert model.read_bytes() == corrected and len(saved(bagwise)) == 3

    model.rename(bagwise.path / "corrected.bw")
    sitting.label("b")
    sitting.settle()
    assert bagwise.held(model) == {"a": 2, "b": 2}


def test_it_opens_the_browser(bagwise, things, eventually):
    browser, opened = bagwise.path / "browser", bagwise.path / "opened"
    browser.write_text('#!/bin/sh\necho "$1" > opening && mv opening opened\n')
    browser.chmod(0o700)
    server = bagwise.start("teach", bagwise.jsonl(things), "-o", "m.bw", BROWSER=str(browser))
    eventually(opened.exists)
    assert opened.read_text().strip() == server.url
