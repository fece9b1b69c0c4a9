"""Exports of help desks, shops and databases, and the next export of each."""

import csv
import io
import json

import pytest

TICKETS = [
    (
        f"{topic.title()} {i}",
        f"there is a problem with the {topic} in order number {i}",
        team,
        ("Open", "Closed", "Pending")[i % 3],
    )
    for i in range(30)
    for topic, team in [("invoice", "billing"), ("hinge", "repair")]
]
PLAIN = [(body, team) for _, body, team, _ in TICKETS]


def as_csv(*rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return out.getvalue()


def export(bagwise, header, rows=TICKETS, name="export.csv"):
    """Leaves out the columns whose name is a dash."""
    names = header.split(",")
    kept = [[c for c, n in zip(row, names, strict=True) if n != "-"] for row in [names, *rows]]
    return bagwise.write(name, as_csv(*kept))


def classes(bagwise, *args):
    bagwise.run("train", *args, "-o", "classes.bw")
    found = bagwise.record("inspect", "classes.bw")["classes"]
    return {label: about["documents"] for label, about in found.items()}


@pytest.fixture
def model(bagwise):
    bagwise.run("train", export(bagwise, "Subject,Body,Team,-", name="first.csv"), "-o", "m.bw")
    return "m.bw"


@pytest.mark.parametrize("subject", ["Subject", "Summary", "Short description", "review_title"])
def test_a_subject_line_is_joined_to_its_text(bagwise, subject):
    rows = [(s, "" if i % 3 else b, *rest) for i, (s, b, *rest) in enumerate(TICKETS)]
    log = bagwise.log("train", export(bagwise, f"{subject},Description,Team,-", rows), "-o", "m")
    assert "Read 60 documents" in log and f'text in "{subject}" and "Description"' in log


def test_other_titles_are_not_joined(bagwise):
    assert 'text in "Body",' in bagwise.log("cv", export(bagwise, "job_title,Body,Label,-"))
    assert 'text in "Body",' in bagwise.log("cv", export(bagwise, "-,Body,Label,Subject"))
    lessons = export(bagwise, "-,Body,Subject,-", TICKETS[:2] * 5)
    assert 'text in "Body", label in "Subject"' in bagwise.log("train", lessons, "-o", "m.bw")


def test_a_model_trained_without_the_subject_stays_without(bagwise):
    first = export(bagwise, "Subject,Body,Team,-")
    bagwise.run("train", first, "-o", "m.bw", "--text-column", "Body")
    renamed = export(bagwise, "Subject,Message,Team,-")
    assert 'text in "Message")' in bagwise.log("predict", "m.bw", renamed)


@pytest.mark.parametrize(
    "header",
    ["Title,Body,Team,Status", "Subject,Customer wrote,Dept,Status", "Title,Details,Owner,Status"],
)
def test_renamed_columns_give_the_same_documents(bagwise, model, header):
    before = bagwise.read(model)
    bagwise.run("learn", model, export(bagwise, header))
    bagwise.run("forget", model, "first.csv")
    assert bagwise.read(model) == before


def test_a_missing_subject_is_not_replaced_by_comments(bagwise, model):
    assert 'text in "Body")' in bagwise.log("predict", model, export(bagwise, "Comments,Body,-,-"))


def test_a_status_is_not_learnt_in_place_of_the_label(bagwise, model):
    routed = bagwise.run("predict", model, export(bagwise, "Subject,Body,-,Status"), "--annotate")
    message = bagwise.refused("learn", model, bagwise.write("routed.csv", routed))
    assert '"Team"' in message and "--label-column" in message
    bagwise.run("learn", model, "routed.csv", "--label-column", "predicted")


def test_stock_phrases_do_not_win_by_their_name(bagwise):
    assert 'text in "Issue",' in bagwise.log("cv", export(bagwise, "-,Issue,Category,Comments"))


def test_label_is_not_mistaken_for_label_column(bagwise):
    table = export(bagwise, "Subject,Body,Team,Status")
    message = bagwise.refused("train", table, "--label", "team", "-o", "m.bw", status=2)
    assert "--label-column" in message


@pytest.mark.parametrize(
    "content",
    [
        as_csv(("text", "label"), *PLAIN, ("Total", 60)),
        as_csv(("label", "text"), *(row[::-1] for row in PLAIN), ("TOTAL:", 60)),
        as_csv(("id", "text", "label", "cost"), *((7, *r, 2) for r in PLAIN))
        + "Grand Total,,,120\n",
        as_csv(("text", "label"), ("(free text)", "[team]"), *PLAIN),
        as_csv(("Q1", "label"), ("What is wrong?", "Team"), ('{"ImportId":"Q1"}', "{}"), *PLAIN),
        "Tickets of March\n" + as_csv(*(row[::-1] for row in PLAIN), delimiter="\t"),
        "Tickets of March\t\n" + as_csv(*(row[::-1] for row in PLAIN), delimiter="\t"),
        as_csv(*PLAIN, delimiter=";"),
        as_csv(*(row[::-1] for row in PLAIN)),
    ],
    ids=range(9),
)
def test_only_the_documents_are_read(bagwise, model, content):
    table = bagwise.write("saved.tsv", content)
    assert classes(bagwise, table) == {"billing": 30, "repair": 30}
    clean = bagwise.run("predict", model, stdin="".join(body + "\n" for body, _ in PLAIN))
    assert bagwise.run("predict", model, table) == clean
    back = bagwise.run("predict", model, table, "--annotate").splitlines()
    assert all(b.startswith(a) for a, b in zip(content.splitlines(), back, strict=True))


def test_total_can_be_a_text_or_a_label(bagwise):
    words = "text,label\nTotal,1\nsome,0\nany,0\nall,1\n"
    assert classes(bagwise, bagwise.write("words.csv", words)) == {"0": 2, "1": 2}
    receipts = "label,text\ntotal,12.50\nshop,Acme\ntotal,3\nshop,Bazaar\n"
    assert classes(bagwise, bagwise.write("receipts.csv", receipts)) == {"shop": 2, "total": 2}


def test_commas_in_one_column_of_prose_are_text(bagwise, model):
    lines = "".join(f"{('Hi', 'Hello')[i % 2]}, {body}\n" for i, (body, _) in enumerate(PLAIN))
    assert "text in column 1" in bagwise.log("predict", model, bagwise.write("one.tsv", lines))


@pytest.mark.parametrize("name", ["Why, exactly?", "Why,exactly", "Details, if any"])
def test_a_comma_in_a_columns_name_does_not_part_it(bagwise, name):
    rows = [(subject, body, f"{body} {body} {body}", team) for subject, body, team, _ in TICKETS]
    table = bagwise.write("form.csv", as_csv((name, "Details", "Agent notes", "label"), *rows))
    chosen = f'text in "{name}" and "Details", label'
    assert chosen in bagwise.log("train", table, "-o", "m.bw", "--text-column", f"{name},Details")
    assert chosen in bagwise.log("test", "m.bw", table)


def test_a_list_of_columns_may_start_like_another_columns_name(bagwise):
    rows = [(subject, body, body, body, team) for subject, body, team, _ in TICKETS]
    table = bagwise.write("form.csv", as_csv(("a", "b", "c", "a,b", "label"), *rows))
    log = bagwise.log("train", table, "-o", "m.bw", "--text-column", "a,b,c")
    assert 'text in "a", "b" and "c", label' in log


def as_jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("keys", [("label", "Label"), ("Label", "label")])
def test_keys_of_one_record_that_differ_in_case_are_two_columns(bagwise, keys):
    records = [{"text": body, keys[0]: team, keys[1]: status} for _, body, team, status in TICKETS]
    records.append({"text": "with only one of them", keys[1]: "Open"})
    table = bagwise.write("both.jsonl", as_jsonl(records))
    assert classes(bagwise, table, "--label-column", keys[0]) == {"billing": 30, "repair": 30}
    statuses = {"Open": 21, "Closed": 20, "Pending": 20}
    assert classes(bagwise, table, "--label-column", keys[1]) == statuses


@pytest.mark.parametrize("nulls", [{}, {"label": None, "Label": None}])
def test_a_keys_case_may_change_between_records(bagwise, nulls):
    records = [
        {"text": body, **nulls, "Label" if i < 20 else "label": team}
        for i, (body, team) in enumerate(PLAIN)
    ]
    table = bagwise.write("mixed.jsonl", as_jsonl(records))
    assert classes(bagwise, table) == {"billing": 30, "repair": 30}


def test_several_labels_in_a_cell(bagwise):
    cells = ["['a', 'b']", '["a","it\'s, so"]', "[]", "\\N", "[0, 5]", "['a' and]"]
    table = bagwise.write("lists.csv", as_csv(("label", "text"), *((c, "x y") for c in cells)))
    assert classes(bagwise, table) == {"a": 2, "b": 1, "it's, so": 1, "[0, 5]": 1, "['a' and]": 1}
    table = bagwise.table([("a", "x"), ("a; b;", "y")])
    assert "--label-separator ';'" in bagwise.log("train", table, "-o", "m.bw")
    assert classes(bagwise, table, "--label-separator", ";") == {"a": 2, "b": 1}


def test_a_model_remembers_its_label_separator(bagwise):
    table = bagwise.table([("a", "x"), ("a;b", "y")])
    bagwise.run("train", table, "-o", "m.bw", "--label-separator", ";")
    bagwise.run("learn", "m.bw", table)
    (facts,) = bagwise.records("inspect", "m.bw")
    assert {label: each["documents"] for label, each in facts["classes"].items()} == {
        "a": 4,
        "b": 2,
    }


def test_ratings(bagwise):
    rows = [
        (body, ("1", "1.0", "-1", "1.5", "15", "2.5", "3.5", "4.5")[i % 8])
        for i, (body, _) in enumerate(PLAIN)
    ]
    table = bagwise.write("reviews.csv", as_csv(("Review", "Rating"), *rows))
    log = bagwise.log("train", table, "-o", "m.bw")
    assert '"1" and "1.0" are the same number' in log and "punctuation" not in log


def test_a_slip_in_a_label_is_pointed_out(bagwise, model):
    assert "like billing" in bagwise.log("learn", model, "--label", "biling", "--text", "fee")
    assert "like" not in bagwise.log("learn", model, "--label", "press", "--text", "interview")


def test_standard_input_that_is_not_lines(bagwise, model):
    mail = "From: ann@example.org\nSubject: hinge\n\nthe hinge\n"
    filtered = bagwise.run("predict", model, "--annotate", stdin=mail)
    assert filtered == bagwise.run("predict", model, "--annotate", "--format", "mail", stdin=mail)
    for kind, content in ("mail", mail), ("csv", "id,Body\n1,hinge\n"), ("jsonl", '{"a": "b"}\n'):
        assert f"--format {kind}" in bagwise.log("predict", model, stdin=content)
    assert bagwise.log("predict", model, stdin="hello, the hinge broke\n") == ""


def test_a_terminal_shows_each_sentence(bagwise, model):
    text = "The lid, i.e. Part 7, broke. Send an invoice."
    shown = bagwise.on_terminal("predict", model, "--text", text, "--split", "sentences")
    sentences = [line.split("\t")[-1] for line in shown.splitlines()]
    assert sentences == ["The lid, i.e. Part 7, broke.", "Send an invoice."]


def test_confidences_are_not_labels_though_most_are_whole(bagwise):
    rows = [(*row, "1.0000" if i % 4 else f"0.9{i}") for i, row in enumerate(PLAIN)]
    table = bagwise.write("answers.tsv", as_csv(*rows, delimiter="\t"))
    assert classes(bagwise, table) == {"billing": 30, "repair": 30}
