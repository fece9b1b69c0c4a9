"""bagwise teach, through the requests that its page makes."""

import csv
import io
import json
import random
import resource
import stat
import sys
from pathlib import Path

import pytest


class Session:
    def __init__(self, bagwise, eventually, *options, source="texts.csv", **environment):
        command = "teach", source, "-o", "texts.bw", "--no-browser", *options
        self.server = bagwise.start(*command, **environment)
        self.eventually, self.view = eventually, self.server.ask("/view")

    def do(self, path, **body):
        self.view = self.server.ask(f"/{path}", body)
        return self.view

    def settle(self):
        def settled():
            self.view = self.server.ask("/view")
            return not self.view["learning"] and not self.view["proposing"]

        self.eventually(settled)
        assert self.view["problem"] is None
        return self.view

    @property
    def text(self):
        return "".join(self.view["document"]["text"][::2])

    def label(self, *categories):
        text = self.text
        self.do("label", documents=[self.view["document"]["id"]], categories=categories)
        return text

    def skip(self):
        self.do("skip", documents=[self.view["document"]["id"]])

    def find(self, **asked):
        """The listed texts, by their words."""
        found = self.server.ask("/search", asked)["documents"]
        return {each["text"]: each for each in self.server.ask("/texts", {"documents": found})}

    def label_all(self, query, name, **more):
        ids = [each["id"] for each in self.find(query=query).values()]
        return self.do("label-all", documents=ids, name=name, **more)["revision"]

    def shares(self):
        return {each["label"]: each for each in self.settle()["shares"]}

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
def teach(bagwise, eventually):
    def start(texts=None, *options, **more):
        if texts is not None:
            with (bagwise.path / "texts.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
        return Session(bagwise, eventually, *options, **more)

    return start


def saved(bagwise):
    lines = (bagwise.path / "texts.labels.jsonl").read_text(encoding="utf-8").split("\n")
    return [(line["label"], line["text"]) for line in map(json.loads, lines[:-1])]


def test_the_page_needs_its_token_and_loads_nothing_else(teach):
    server, other = teach(["a", "b"]).server, teach().server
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


def test_each_label_is_on_disk_and_a_killed_session_resumes(bagwise, teach, topics):
    truth = {text: label for label, text in topics[:300]}
    session = teach(truth)
    session.add("c0", "c1", "c2", "c3", "unused")
    session.do("keywords", category="c0", accept=["t0w1"], reject=["w5"])
    given = []
    for _ in range(12):
        given.append((truth[session.text], session.label(truth[session.text])))
        assert saved(bagwise) == given
    session.skip()
    session.server.kill()

    resumed = teach()
    assert (resumed.view["labelled"], resumed.view["skipped"]) == (12, 1)
    for field in ["labels", "keywords"]:
        assert resumed.categories(field) == session.categories(field)
    for edit in range(20):
        resumed.server.refused(409, "/undo", {"edit": edit})
    assert saved(bagwise) == given
    resumed.server.stop()
    bagwise.run("train", "texts.labels.jsonl", "-o", "again.bw")
    assert bagwise.held("again.bw").items() <= bagwise.held("texts.bw").items()
    assert sum(bagwise.held("texts.bw").values()) == 12
    assert stat.S_IMODE((bagwise.path / "texts.labels.jsonl").stat().st_mode) == 0o600


@pytest.mark.parametrize("learnable", [True, False])
def test_the_estimates_are_honest(bagwise, teach, topics, learnable):
    rng = random.Random(2)
    rows = [row for i, row in enumerate(topics) if row[0] == "c0" or i < 600]
    truth = {text: label if learnable else rng.choice(rows)[0] for label, text in rows}
    session = teach(truth)
    session.add("c0", "c1", "c2", "c3")
    assert "accuracy" not in session.view and session.view["shares"] == []
    for i in range(100):
        document = (session.settle() if i % 2 else session.view)["document"]
        assert document["reason"] == "hard" or not ("guesses" in document or document["text"][2:])
        session.label(truth[session.text])
    view = session.settle()
    accuracy = view["accuracy"]
    assert 50 <= accuracy["tests"] == view["checks"] < 80
    assert learnable or view["checks_needed"] > 100
    assert 0.35 < accuracy["baseline"] < 0.6

    rows = session.download()
    assert sum(row["labelled_by"] == "person" for row in rows) == view["checks"]
    rest = [row["category"] == truth[row["text"]] for row in rows if row["labelled_by"] == "model"]
    actual = sum(rest) / len(rest)
    assert (actual > 0.6) == learnable and accuracy["low"] - 0.1 < actual < accuracy["high"] + 0.1
    for label, each in session.shares().items():
        share = list(truth.values()).count(label) / len(truth)
        assert each["low"] - 0.04 < share < each["high"] + 0.04 and each["high"] - each["low"] < 0.3

    (bagwise.path / "download.csv").write_bytes(session.server.fetch("/download").data)
    for source in ["download.csv", "texts.labels.jsonl"]:
        bagwise.run("train", source, "-o", "again.bw", "--replace")
        assert sum(bagwise.held("again.bw").values()) == 100


def test_keywords_alone_make_a_model_and_more_are_suggested(bagwise, teach, topics):
    words = bagwise.jsonl((f"c{c}", f"t{c}w{w}") for c in range(4) for w in range(3))
    session = teach([text for _, text in topics], "--keywords", words)
    assert session.settle()["has_model"]
    first, second = session.categories("suggested")["c1"][:2]
    assert first.startswith("t1w")
    session.do("keywords", category="c1", accept=[first], reject=[second, "t1w0"])
    session.server.stop()
    session = teach(None, "--keywords", words)
    session.settle()
    assert session.categories("keywords")["c1"] == ["t1w1", "t1w2", first]
    assert not {first, second, "t1w0"} & set(session.categories("suggested")["c1"])


def test_a_cell_may_list_several_keywords(bagwise, teach):
    words = bagwise.jsonl([("fruit", "apple, pear"), ("tool", "saw; claw hammer")])
    found = teach(["an apple", "a saw"], "--keywords", words).categories("keywords")
    assert found == {"fruit": ["apple", "pear"], "tool": ["saw", "claw hammer"]}


def test_categories_can_be_renamed_merged_and_removed(bagwise, teach):
    session = teach(["one", "two", "three", "four"])
    session.add("spare", "Fruit", " FRUIT ", "tool", "rock")
    assert list(session.categories("labels")) == ["spare", "Fruit", "tool", "rock"]
    texts = [session.label(name) for name in ["Fruit", "tool", "rock"]]
    refused = session.server.refused
    assert "merge" in refused(409, "/change", {"category": "tool", "name": "fruit"})
    assert "merge" in refused(409, "/remove", {"category": "tool"})
    refused(409, "/add", {"name": " "})
    refused(409, "/add", {"name": "half", "accept": ["x" * 1000]})
    session.do("remove", category="spare")
    session.do("change", category="Fruit", name="food", accept=["ripe"])
    session.do("remove", category="food", into="rock")
    assert session.categories("keywords") == {"tool": [], "rock": ["ripe"]}
    assert saved(bagwise) == list(zip(["rock", "tool", "rock"], texts, strict=True))


def test_copies_blanks_and_skips(teach):
    texts = ["n/a", " n/a\n", "", "=1+1", 'a "b",\nc', "N/A."]
    session = teach(texts)
    session.add("=x", "y")
    assert session.view["rows"] == 5
    assert session.do("start")["document"]["reason"] == "common"
    while "document" in session.view:
        session.label("y") if session.text == "n/a" else session.skip()
    session.do("keywords", category="=x", accept=["1", "b"])
    rows = session.download()
    assert [row["text"] for row in rows] == texts
    assert [row["category"] for row in rows] == ["y", "y", "", "", "", "y"]
    assert [row["labelled_by"] for row in rows] == ["person", "person", "", "", "", "person"]
    assert session.do("unskip")["skipped"] == 0 and session.text != "n/a"


def test_two_windows_or_two_commands_lose_no_label(bagwise, teach):
    one, two = teach([f"text {i}" for i in range(9)]), teach()
    one.add("a")
    stale = {"documents": [one.view["document"]["id"]], "categories": ["a"]}
    first = one.label("a")
    for session in [one, two]:
        assert "another window" in session.server.refused(409, "/label", stale)
    two.settle()
    second = two.label("a")
    one.add("b")
    assert saved(bagwise) == [("a", first), ("a", second)] and one.view["labelled"] == 2
    third = one.label("b")
    assert {row["text"]: row["category"] for row in two.download()}[third] == "b"


def test_undo_takes_back_only_its_own_edit(bagwise, teach):
    session = teach([f"text {i}" for i in range(9)])
    session.add("a", "b", "c")
    first, mine = session.label("a"), session.view["revision"]
    second, theirs = session.label("b"), session.view["revision"]
    session.do("undo", edit=mine)
    assert saved(bagwise) == [("b", second)] and session.text == first
    session.server.refused(409, "/undo", {"edit": mine})

    everything = session.label_all("text", "c", replace=True)
    assert len(saved(bagwise)) == 9
    session.server.refused(409, "/undo", {"edit": theirs})
    session.do("undo", edit=everything)
    assert saved(bagwise) == [("b", second)]
    session.do("remove", category="b", into="a")
    session.server.refused(409, "/undo", {"edit": theirs})
    assert saved(bagwise) == [("a", second)] and session.view["history_start"] >= theirs


def test_undoing_a_label_for_all_leaves_chosen_texts_out_of_the_sample(bagwise, teach):
    session = teach([f"text {i}" for i in range(30)])
    session.do("label-all", documents=list(range(10, 30)), name="a")
    before = (bagwise.path / "texts.labels.jsonl").read_text()
    everything = session.label_all("text", "b")
    assert session.settle()["checks"] == 30
    session.do("undo", edit=everything)
    assert session.settle()["checks"] == 0
    assert (bagwise.path / "texts.labels.jsonl").read_text() == before


def test_a_tag_for_all_matches_says_nothing_of_their_other_tags(bagwise, teach):
    kinds = "late parcel", "dear price", "late parcel dear price", "fine"
    session = teach([f"{kinds[i % 4]} n{i}" for i in range(200)], "--tags")
    session.add("late", "dear")
    session.label_all("late", "late")
    assert session.settle()["checks"] == 0 and not (bagwise.path / "texts.labels.jsonl").exists()
    session.server.stop()
    session = teach()
    assert session.categories("labels")["late"] == 100
    session.do("start", only_at_random=True)
    for _ in range(40):
        assert ("late" in session.text) == ("late" in session.view["document"].get("guesses", []))
        session.label(*(tag for tag in ("late", "dear") if tag in session.text))
    shares = session.shares()
    assert shares["dear"]["low"] <= 0.5 <= shares["dear"]["high"] and shares["late"]["low"] >= 0.5
    both = [row for row in session.download() if kinds[2] in row["text"]]
    assert {row["labelled_by"] for row in both} == {"person", "model"}
    assert all("late" in row["category"] and "dear" in row["category"] for row in both)
    assert len(session.find(category="late", person=True)) == 100


def test_shares_wait_for_a_sample_of_the_rows_that_were_added(teach):
    old, new = [f"late {i}" for i in range(40)], [f"dear {i}" for i in range(120)]
    session = teach(old)
    session.add("late", "dear")
    session.label_all("late", "late")
    session.server.stop()
    session = teach(old + new)
    assert session.shares() == {}
    session.do("start", only_at_random=True)
    for _ in range(30):
        session.label(session.text.split()[0])
    dear = session.shares()["dear"]
    assert 0.5 < dear["low"] <= 0.75 <= dear["high"]


def test_an_encoder_labels_by_meaning(teach):
    pytest.importorskip("huggingface_hub")
    kinds = {"fruit": ["apple", "plum", "banana"], "tool": ["hammer", "chisel", "screwdriver"]}
    texts = [*kinds["fruit"], *kinds["tool"], "peach", "wrench"]
    session = teach(texts, "--encoder", "english", BAGWISE_PYTHON=sys.executable)
    for name, words in kinds.items():
        session.label_all(", ".join(words), name)
    assert session.settle()["encoded"] == 1
    guesses = [(row["category"], row["labelled_by"]) for row in session.download()[-2:]]
    assert guesses == [("fruit", "model"), ("tool", "model")]


def test_texts_can_be_searched_filtered_and_labelled_at_once(bagwise, teach):
    texts = [
        "Late parcel",
        "the parcel is late",
        "parcels lost",
        "high price",
        "NOT now",
        "nothing",
    ]
    session = teach([*texts, "送餐太慢"])
    for query, wanted in [
        ("PARC", texts[:3]),
        ("parcel late", texts[:2]),
        ('"late parcel"', texts[:1]),
        ('"not", price', texts[3:5]),
        ("太慢", ["送餐太慢"]),
        ("-", []),
    ]:
        assert set(session.find(query=query)) == set(wanted)
    session.label_all("price", "cost")
    session.label_all("late, price", "delivery")
    session.settle()
    assert set(session.find(person=True, category="delivery")) == set(texts[:2])
    assert session.find(model=True)["parcels lost"]["categories"] == ["delivery"]
    assert "送餐太慢" in session.find(nobody=True)
    wrong = session.find(category="cost")["high price"]["id"]
    assert session.server.ask("/search", {"query": "price, lost"})["labelled"] == [wrong]
    session.do("label", documents=[wrong], categories=["delivery"], replace=True)
    assert session.categories("labels") == {"cost": 0, "delivery": 3}
    session.server.refused(409, "/texts", {"documents": [7]})


def test_a_common_text_is_counted_exactly_and_groups_are_compared(bagwise, teach, topics):
    rows = [(text, "north" if label == "c0" else "south", label) for label, text in topics[:400]]
    rows += [("n/a", "west", "no answer")] * 100
    with (bagwise.path / "texts.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("id", "text", "region"), *((i, *r[:2]) for i, r in enumerate(rows))]
        )
    truth = {text: label for text, _, label in rows}
    session = teach()
    session.add(*sorted(set(truth.values())))
    session.do("start")
    assert session.label("no answer") == "n/a"
    session.do("start", only_at_random=True)
    for _ in range(60):
        assert session.view["document"]["reason"] == "random"
        session.label(truth[session.text])
    none = session.shares()["no answer"]
    assert none["low"] == pytest.approx(0.2) and none["share"] == 0.2 < none["high"] < 0.26
    assert session.view["files"]["columns"] == ["region"]
    groups = session.server.ask("/results", {"column": "region"})["groups"]
    found = {(each["group"], each["label"]): each for each in groups}
    assert found["west", "no answer"]["low"] == 1
    assert found["north", "c0"]["low"] > 0.5 > found["south", "c0"]["high"]
    assert "different values" in session.server.refused(409, "/results", {"column": "id"})
    summary = list(csv.reader(session.server.fetch("/summary").data.decode().splitlines()))[1:]
    assert len(summary) == 5 and abs(sum(float(row[1]) for row in summary) - 100) < 3


def test_a_text_can_have_several_categories(bagwise, teach):
    texts = ["late and dear", "late", "dear", "fine", "late again"]
    session = teach(texts)
    session.add("delivery", "price")
    both = {"documents": [0], "categories": ["delivery", "price"]}
    assert "exactly one" in session.server.refused(409, "/label", both)
    session.server.stop()
    session = teach(None, "--tags")
    session.label_all("late", "delivery")
    session.label_all("dear", "price")
    assert "several" in session.server.refused(409, "/tags", {"tags": False})
    words = {"delivery": "late", "price": "dear"}
    for _ in texts:
        session.label(*(tag for tag, word in words.items() if word in session.text))
    session.server.stop()

    session = teach()
    assert {name: each["share"] for name, each in session.shares().items()} == {
        "delivery": 0.6,
        "price": 0.4,
    }
    (bagwise.path / "download.csv").write_bytes(session.server.fetch("/download").data)
    for source in ["download.csv", "texts.labels.jsonl"]:
        bagwise.run("train", source, "--tags", "-o", "again.bw", "--replace")
        assert bagwise.held("again.bw") == bagwise.held("texts.bw") == {"delivery": 3, "price": 2}
    session.do("remove", category="price", into="delivery")
    assert (["delivery"], "late and dear") in saved(bagwise)


def test_it_proposes_topics_and_later_a_group_that_fits_none(teach, topics):
    rng = random.Random(4)
    words = ["flat", "tyre", "pump", "valve", "air", "wheel", "spare"]
    strays = {" ".join(rng.sample(words, 4)) for _ in range(40)}
    session = teach([*(text for _, text in topics[:300]), *sorted(strays)])
    assert any(set(topic["terms"][:4]) <= set(words) for topic in session.settle()["topics"])
    for i in range(4):
        session.label_all(", ".join(f'"t{i}w{w}"' for w in range(12)), f"c{i}")
    view = session.settle()
    assert "topics" not in view
    found = session.server.ask("/texts", {"documents": view["new_topics"][0]["documents"]})
    assert len(found) >= 5 and {each["text"] for each in found} <= strays


def test_the_files_of_the_last_release_carry_on(bagwise, teach):
    (bagwise.path / "texts.labels.jsonl").write_text(
        '{"label":"fruit","text":"apple","random":true}\n'
        '{"label":"firm","text":"Apple"}\n'
        '{"label":"tool","text":"saw"}\n'
    )
    (bagwise.path / "texts.categories.jsonl").write_text(
        '{"category":"fruit","keywords":["pear"],"rejected":["the"]}\n'
        '{"category":"firm","keywords":[],"rejected":[]}\n'
        '{"category":"tool","keywords":[],"rejected":[]}\n'
        '{"skipped":"pear drop"}\n'
    )
    session = teach(["apple", "Apple", "saw", "pear drop", "pear"])
    assert [row["category"] for row in session.download()] == ["fruit", "firm", "tool", "", "fruit"]
    session.label("fruit")
    assert saved(bagwise)[:3] == [("fruit", "apple"), ("firm", "Apple"), ("tool", "saw")]
    assert '"rejected":["the"]' in (bagwise.path / "texts.categories.jsonl").read_text()


def test_a_label_that_cannot_be_saved_is_not_taken(bagwise, teach):
    session = teach([f"text number {i}" for i in range(9)])
    session.add("a")
    first, second = session.label("a"), session.text
    size = (bagwise.path / "texts.labels.jsonl").stat().st_size
    pid, unlimited = session.server.process.pid, resource.RLIM_INFINITY
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size + 5, unlimited))
    body = {"documents": [session.view["document"]["id"]], "categories": ["a"]}
    assert "cannot save" in session.server.refused(503, "/label", body)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert session.settle()["labelled"] == 1 and session.label("a") == second
    assert saved(bagwise) == [("a", first), ("a", second)]


def test_labels_outlast_changes_to_the_input(bagwise, teach):
    session = teach(["élan  apple", "saw"])
    session.add("fruit", "tool")
    for _ in range(2):
        session.label("tool" if session.text == "saw" else "fruit")
    session.server.stop()
    session = teach(["sharp saw", "E\u0301lan apple."])
    assert (session.view["labelled"], session.view["absent"]) == (1, 1)
    rows = session.download()
    assert [(row["category"], row["labelled_by"]) for row in rows] == [
        ("tool", "model"),
        ("fruit", "person"),
    ]


def test_labels_that_the_input_has_can_be_taken_over(bagwise, teach):
    (bagwise.path / "texts.csv").write_text("category,text\nfruit,apple\n,ripe apple\ntool,saw\n")
    session = teach(None, "--label-column", "category")
    assert saved(bagwise) == [("fruit", "apple"), ("tool", "saw")] and session.text == "ripe apple"
    assert [(row["category"], row["category_2"]) for row in session.download()] == [
        ("fruit", "fruit"),
        ("", "fruit"),
        ("tool", "tool"),
    ]


def test_rows_that_disagree_on_a_text_are_reported(bagwise, teach):
    rows = "category,text\nfruit,apple\nFruit,apple\ntool,saw\nfirm,apple\n"
    (bagwise.path / "texts.csv").write_text(rows)
    session = teach(None, "--label-column", "category")
    assert saved(bagwise) == [("fruit", "apple"), ("tool", "saw")]
    assert "another label: 1, from line 5." in " ".join(session.server.log().split())


def test_a_folder_comes_back_as_a_list(bagwise, teach):
    (bagwise.path / "notes").mkdir()
    for name, text in [("a.txt", "an apple"), ("b.txt", " =a saw")]:
        (bagwise.path / "notes" / name).write_text(text)
    session = teach(source="notes/")
    session.do("add", name="=fruit", accept=["apple"])
    session.do("add", name="tool", accept=["saw"])
    assert session.view["files"]["download"] == "notes-labelled.csv"
    assert [(row["source"][-5:], row["category"]) for row in session.download()] == [
        ("a.txt", "'=fruit"),
        ("b.txt", "tool"),
    ]
    assert session.download()[1]["text"] == "' =a saw"


def test_a_category_stays_text_in_the_workbook_and_the_shares(bagwise, teach):
    openpyxl = pytest.importorskip("openpyxl")
    book, name = openpyxl.Workbook(), '=1+1 <b>&"'
    for row in [("id", "text"), (1, "an apple"), (2, "a saw")]:
        book.active.append(row)
    book.save(bagwise.path / "texts.xlsx")
    session = teach(source="texts.xlsx")
    session.label_all("", name)
    book = openpyxl.load_workbook(io.BytesIO(session.server.fetch("/download").data))
    for cell in [book.active["C2"], book["Summary"]["A2"]]:
        assert (cell.value, cell.data_type) == (name, "s")
    _, row = csv.reader(session.server.fetch("/summary").data.decode().splitlines())
    assert row[:2] == [f"'{name}", "100.0"]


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


def test_it_keeps_what_another_command_taught_the_model(bagwise, teach, eventually):
    session = teach([f"text number {i}" for i in range(9)])
    session.add("a", "b")
    session.label("a"), session.label("b")
    session.settle()
    model = bagwise.path / "texts.bw"
    server = bagwise.serve(model, "--allow-changes")
    assert server.learn("a correction", "c") == 3
    server.stop()
    corrected = model.read_bytes()

    session.label("a")
    eventually(lambda: "left as it is" in (session.server.ask("/view")["problem"] or ""))
    again = bagwise.attempt("teach", "texts.csv", "-o", "texts.bw", "--no-browser")
    assert again.returncode == 1 and "left as it is" in again.stderr
    assert model.read_bytes() == corrected and len(saved(bagwise)) == 3

    model.rename(bagwise.path / "corrected.bw")
    session.label("b")
    session.settle()
    assert bagwise.held(model) == {"a": 2, "b": 2}


def test_the_browser_is_given_a_private_page_and_not_the_token(bagwise, things, eventually):
    browser, opened = bagwise.path / "browser", bagwise.path / "opened"
    browser.write_text('#!/bin/sh\necho "$1" > opening && mv opening opened\n')
    browser.chmod(0o700)
    server = bagwise.start("teach", bagwise.jsonl(things), "-o", "m.bw", BROWSER=str(browser))
    eventually(opened.exists)
    page = Path(opened.read_text().strip())
    assert server.prefix not in str(page) and f"url={server.url}" in page.read_text()
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    server.stop()
    assert not page.exists()


def test_a_browser_that_was_not_running_can_reach_the_page(bagwise, things, eventually):
    browser, shown = bagwise.path / "browser", bagwise.path / "shown"
    browser.write_text(
        f"#!{sys.executable}\n"
        "import http.client, pathlib, re, sys\n"
        "page = pathlib.Path(sys.argv[1]).read_text()\n"
        "host, path = re.search('url=http://(.*?)(/.*?)\"', page).groups()\n"
        "try:\n"
        "    link = http.client.HTTPConnection(host)\n"
        "    link.request('GET', path)\n"
        "    outcome = link.getresponse().status\n"
        "except OSError as error:\n"
        "    outcome = error\n"
        "pathlib.Path('showing').write_text(str(outcome))\n"
        "pathlib.Path('showing').rename('shown')\n"
    )
    browser.chmod(0o700)
    bagwise.start("teach", bagwise.jsonl(things), "-o", "m.bw", BROWSER=str(browser))
    eventually(shown.exists)
    assert shown.read_text() == "200"
