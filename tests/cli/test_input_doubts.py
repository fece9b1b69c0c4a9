"""Input that could be misread is read rightly or asked about, and each answer settles it."""

import csv
import gzip
import io
import json
import tarfile
import zipfile

import pytest
from test_input_layouts import ROWS, TEAMS, WANTED, as_csv, classes, documents, flags, lines

EACH = dict.fromkeys(TEAMS, 8)
TABLE = as_csv(("text", "label"), *ROWS)
RECORDS = [{"text": t, "label": a} for t, a in ROWS]


def refusal(bagwise, *args):
    return bagwise.refused("train", *args, "-o", "m.bw")


def answers(bagwise, *args):
    model = bagwise.train([row[::-1] for row in ROWS])
    return [r["label"] for r in bagwise.records("predict", model, *args)]


def annotated(bagwise, *args):
    return bagwise.run("predict", bagwise.train([r[::-1] for r in ROWS]), "--annotate", *args)


NUMBERED = [(1000 + i, *row) for i, row in enumerate(ROWS)]
HEADERS = {
    "ids": (
        [("Respondent ID", "Why?", "Team?"), ("", "Open-Ended Response", "Response")],
        NUMBERED,
    ),
    "words": (
        [("V1", "Q1", "Q2"), ("Antwort", "was ist bei ihnen schief gegangen", "wer")],
        NUMBERED,
    ),
    "two columns": ([("Comment", "Team"), ("Tell us in your own words", "Pick one")], ROWS),
    "usual names": ([("text", "label"), ("What went wrong?", "Which team")], ROWS),
    "like a rare class": ([("text", "label"), ("in brief", "string")], ROWS * 3),
    "three": (
        [("id", "body", "team"), ("Number", "Story", "Desk"), ("int", "str", "enum")],
        NUMBERED,
    ),
}


@pytest.mark.parametrize("name", HEADERS)
def test_a_second_header_row_is_asked_about(bagwise, name):
    header, rows = HEADERS[name]
    source = bagwise.write("a.csv", as_csv(*header, *rows))
    assert "--header-rows 2" in refusal(bagwise, source)
    assert documents(bagwise, source, "--header-rows", len(header)) == WANTED * (
        len(rows) // len(ROWS)
    )
    found = documents(bagwise, source, "--header-rows", 1, "--label-column", len(rows[0]))
    assert len(found) == len(rows) + len(header) - 1


def test_under_a_name_for_several_columns_the_next_row_names_each(bagwise):
    header = ("Why?", "Which teams?", "", ""), ("Open-Ended Response", *TEAMS)
    source = bagwise.write("a.csv", as_csv(*header, *((t, *flags(a)) for t, a in ROWS)))
    assert classes(bagwise, source, "--header-rows", 2) == EACH


def test_a_header_of_two_rows_takes_no_third(bagwise):
    rows = ("Ticket", "", "Routing"), ("id", "text", "label"), *NUMBERED
    source = bagwise.write("a.csv", as_csv(*rows))
    assert documents(bagwise, source, "--header-rows", 2) == documents(bagwise, source) == WANTED


def test_totals_of_zeros_and_ones_are_passed_over(bagwise):
    rows = ("text", *TEAMS), *((t, *flags(a)) for t, a in ROWS), ("Total", 8, 8, 8)
    assert classes(bagwise, bagwise.write("a.csv", as_csv(*rows))) == EACH


def test_a_team_is_no_text(bagwise):
    source = bagwise.write("a.csv", as_csv(("id", "team"), *(row[::2] for row in NUMBERED)))
    assert "no column looks like the text" in bagwise.refused("vectorize", source)


def test_a_first_row_that_is_only_rare_is_a_document(bagwise):
    for content in (
        as_csv(("text", "label"), ("an interview", "press"), *ROWS),
        as_csv(
            ("text", "label"),
            ("may we ask you for an interview some day next week", "press"),
            *((f"{t} on day {i}", a) for i, (t, a) in enumerate(ROWS * 50)),
        ),
        as_csv(("id", "Comment", "Team"), (999, "Hello?", "Press"), *NUMBERED),
    ):
        assert len(classes(bagwise, bagwise.write("a.csv", content))) == 4


def test_a_first_class_that_is_only_spelt_otherwise_is_no_header(bagwise):
    content = as_csv(("text", "label"), ("my card", "\uff42illing"), *ROWS * 2)
    assert classes(bagwise, bagwise.write("a.csv", content)) == {
        **dict.fromkeys(TEAMS, 16),
        "billing": 17,
    }


@pytest.mark.parametrize("header", [("text", "label"), ("Comment", "Team")])
def test_a_first_row_with_no_label_is_no_header(bagwise, header):
    content = as_csv(header, ("Hi?", ""), *ROWS * 30)
    assert classes(bagwise, bagwise.write("a.csv", content)) == dict.fromkeys(TEAMS, 240)


def test_a_first_error_among_numbered_classes_is_no_header(bagwise):
    rows = [(t, TEAMS.index(a)) for t, a in ROWS]
    content = as_csv(("text", "label"), ("my card", "#N/A"), *rows)
    assert classes(bagwise, bagwise.write("a.csv", content)) == dict.fromkeys("012", 8)


def coded(bagwise, *names):
    rows = [(i + 1, t, *flags(a)) for i, (t, a) in enumerate(ROWS)]
    return bagwise.write("a.csv", as_csv(("caseID", "wording", *names), *rows))


@pytest.mark.parametrize("names", [("1", "4", "95"), ("0", "1", "2"), ("2019", "2020", "2021")])
def test_numbers_may_be_names(bagwise, names):
    source = coded(bagwise, *names)
    assert "--header" in refusal(bagwise, source)
    for given in (), ("--label-column", "3-5"), ("--label-column", ",".join(names)):
        assert classes(bagwise, source, "--header", *given) == dict.fromkeys(names, 8)


def test_places_and_numbered_names_are_not_mixed(bagwise):
    source = coded(bagwise, 4, 5, 95)
    assert "range" in refusal(bagwise, source, "--header", "--label-column", "3,4,5")
    assert 'no column "3-9"' in refusal(bagwise, source, "--header", "--label-column", "3-9")


def test_a_range_of_texts_is_joined(bagwise):
    rows = [(a, *t.split(" ", 2)) for t, a in ROWS]
    source = bagwise.write("a.csv", as_csv(("label", "a", "b", "c"), *rows))
    assert documents(bagwise, source, "--text-column", "2-3,c") == WANTED


@pytest.mark.parametrize(
    "rare", ['{"slots": {"when": {"type": "%d"}}}', '{"meta": {"label": "%d"}}', '{"label": "%d"}']
)
def test_a_rare_key_is_not_taken_for_the_label(bagwise, rare):
    records = [
        {"text": t, "intents": [a, f"k{i}"], **(json.loads(rare % i) if i < 3 else {})}
        for i, (t, a) in enumerate(ROWS)
    ]
    assert '"intents"' in refusal(bagwise, bagwise.write("a.jsonl", lines(records)))


def test_a_rare_key_is_not_taken_for_the_text(bagwise):
    records = [{"story": t, "label": a} for t, a in ROWS]
    records[0]["text"] = "hello there"
    assert '"story", "text"' in refusal(bagwise, bagwise.write("a.jsonl", lines(records)))


def test_labelling_may_be_under_way(bagwise):
    rows = [(t, a * (i < 6)) for i, (t, a) in enumerate(ROWS)]
    source = bagwise.write("a.csv", as_csv(("text", "category"), *rows))
    assert classes(bagwise, source) == dict.fromkeys(TEAMS, 2)


@pytest.mark.parametrize("period", ["201{}", "201{}.0", "2024-0{}", "2024Q{}"])
def test_years_and_months_are_no_labels(bagwise, period):
    rows = [(t, period.format(1 + i % 4), a) for i, (t, a) in enumerate(ROWS)]
    assert classes(bagwise, bagwise.write("a.csv", as_csv(("text", "PY", "bin"), *rows))) == EACH
    alone = bagwise.write("b.csv", as_csv(("text", "PY"), *(row[:2] for row in rows)))
    assert "no column looks like the label" in refusal(bagwise, alone)


@pytest.mark.parametrize("blank", ["", "NA"])
def test_a_column_of_labels_may_start_blank(bagwise, blank):
    rows = [(*row, blank) for row in ROWS] * 100
    source = bagwise.write(
        "a.csv", as_csv(("text", "a", "b"), *rows, ("help", "billing", "urgent"))
    )
    assert classes(bagwise, source, "--tags", "--label-column", "a,b")["urgent"] == 1


def test_a_separator_that_the_first_rows_do_not_show_is_asked_for(bagwise):
    source = bagwise.write("a.csv", as_csv(("text", "labels"), *[("hi", "")] * 2100, ("x", "a|b")))
    assert "--label-separator" in refusal(bagwise, source, "--tags")
    assert classes(bagwise, source, "--tags", "--label-separator", "|") == {"a": 1, "b": 1}


def test_names_may_be_zero_and_one(bagwise):
    source = bagwise.write("a.csv", as_csv(("words", 0, 1), *((t, *flags(a)[:2]) for t, a in ROWS)))
    assert "--header" in refusal(bagwise, source)


def test_unlabelled_text_beside_an_input_is_not_asked_about(bagwise):
    pool = bagwise.write("b.csv", as_csv(("id", "text"), ("Number", "Story"), *NUMBERED))
    assert classes(bagwise, bagwise.write("a.csv", TABLE), "--unlabelled", pool) == EACH


@pytest.mark.parametrize("form", ["columns", "null", "absent"])
def test_a_blank_among_zeros_is_no_no(bagwise, form):
    def source(marked):
        rows = [
            (t, {"billing": int(a == "billing"), "urgent": i % 2 if i < marked else None})
            for i, (t, a) in enumerate(ROWS)
        ]
        if form == "columns":
            table = as_csv(("text", "billing", "urgent"), *((t, *c.values()) for t, c in rows))
            return bagwise.write("a.csv", table)
        if form == "absent":
            rows = [(t, {k: v for k, v in c.items() if v is not None}) for t, c in rows]
        return bagwise.write("a.jsonl", lines({"text": t, "cats": c} for t, c in rows))

    assert "blank" in refusal(bagwise, source(6))
    assert "6 rows that are not labelled yet" in bagwise.log("train", source(18), "-o", "m.bw")
    assert classes(bagwise, source(18)) == {"billing": 6, "urgent": 9}


def test_a_late_zero_among_crosses_is_asked_about(bagwise):
    rows = [(t, *flags(a, "x", "")) for t, a in ROWS] * 100
    source = bagwise.write("a.csv", as_csv(("text", *TEAMS), *rows, ("hello", 0, "", 1)))
    assert "line 2402" in refusal(bagwise, source)


@pytest.mark.parametrize("repeats", [1, 500])
@pytest.mark.parametrize("short", ["Visa Card Services", "my card was charged,billing"])
def test_a_short_row_lends_no_cell_to_another_column(bagwise, short, repeats):
    content = as_csv(("id", "text", "team"), *NUMBERED * repeats) + short + "\n"
    source, line = bagwise.write("a.csv", content), 24 * repeats + 2
    assert f"too few cells: a.csv:{line}" in bagwise.log("train", source, "-o", "m.bw")
    assert classes(bagwise, source) == dict.fromkeys(TEAMS, 8 * repeats)
    assert answers(bagwise, source)[-1] is None
    assert list(csv.reader(io.StringIO(annotated(bagwise, source))))[-1][3] == ""


def test_a_row_may_lack_its_last_blanks(bagwise):
    rows = [(*row, "open") for row in ROWS]
    content = as_csv(("text", "label", "state"), *rows, ("my card", "billing"), ("account", "open"))
    assert classes(bagwise, bagwise.write("a.csv", content)) == {**EACH, "billing": 9}


def test_a_comma_before_the_label_is_not_more_text(bagwise):
    content = as_csv(("name", "label", "text"), *(("Ann", a, t) for t, a in ROWS))
    assert "line 26" in refusal(bagwise, bagwise.write("a.csv", content + "Li, Bo,billing,hi\n"))


def test_a_late_text_with_commas_comes_back_whole(bagwise):
    content = as_csv(("id", "text"), *[row[:2] for row in NUMBERED] * 100) + "7,my card, twice\n"
    back = list(csv.reader(io.StringIO(annotated(bagwise, bagwise.write("a.csv", content)))))
    assert back[-1][:3] == ["7", "my card, twice", "billing"] and {len(row) for row in back} == {4}


def test_a_repeated_header_may_be_quoted_otherwise(bagwise):
    again = as_csv(("text", "label"), *ROWS, quoting=csv.QUOTE_ALL)
    assert documents(bagwise, bagwise.write("a.csv", TABLE + again)) == WANTED * 2


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


SHARDS = {
    "data/README.md": "About these files",
    "data/a.csv": as_csv(("text", "label"), *ROWS[:10]),
    "data/b.jsonl.gz": gzip.compress(lines(RECORDS[10:]).encode()),
}


@pytest.mark.parametrize("source", ["data", "data.zip"])
def test_tables_in_a_folder_or_zip_file_give_their_rows(bagwise, source):
    for name, content in {**SHARDS, "data.zip": zipped(SHARDS)}.items():
        bagwise.write(name, content)
    assert documents(bagwise, source) == WANTED
    assert "1 file that describes the tables" in bagwise.log("train", source, "-o", "m.bw")
    assert answers(bagwise, source) == [team for _, team in ROWS]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", TABLE), ("a.txt", TABLE), ("a", lines(RECORDS)), ("a.txt", "__label__a one\n")],
)
def test_a_table_among_documents_is_asked_about(bagwise, name, content):
    bagwise.write("pages/x/1.txt", "some words")
    bagwise.write(f"pages/y/{name}", content)
    with tarfile.open(bagwise.folder / "pages.tgz", "w:gz") as archive:
        archive.add(bagwise.folder / "pages", "pages")
    for source in "pages", "pages.tgz":
        assert f"y/{name}: it is a table" in refusal(bagwise, source)
        assert classes(bagwise, source, "--format", "document") == {"x": 1, "y": 1}


def test_tables_in_several_folders_need_their_label_named(bagwise):
    bagwise.write("all/march/a.csv", TABLE)
    bagwise.write("all/april/a.csv", TABLE)
    assert "--label-column" in refusal(bagwise, "all")
    assert classes(bagwise, "all", "--label-column", "label") == dict.fromkeys(TEAMS, 16)
    assert annotated(bagwise, "all").count("text,label,predicted") == 1
    bagwise.write("all/may/a.csv", as_csv(("label", "text"), ("a", "b c")))
    assert "differ" in bagwise.refused("predict", "m.bw", "all", "--annotate", status=2)


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.db", b"SQLite format 3\0\x10\0", "SQLite"),
        ("a.sav", b"$FL2@(#) IBM SPSS\0\0", "SPSS"),
        ("a", b"<stata_dta><header>\0", "Stata"),
        ("a.dta", b"\x72\x02\x01\0\3\0", "Stata"),
        ("a.txt", b"TY  - JOUR\r\nTI  - Of cards\r\nER  - \r\n", "RIS"),
        ("a.yaml", b"- text: my card\n  label: billing\n", "YAML"),
        ("nlu", b'version: "3.1"\nnlu:\n- intent: billing\n', "YAML"),
    ],
)
def test_a_format_that_is_not_read_is_named(bagwise, name, content, kind):
    message = refusal(bagwise, bagwise.write(name, content))
    assert kind in message and "csv" in message.lower()
    assert bagwise.refused("predict", bagwise.textbook([("a", "x"), ("b", "y")]), name) == message


@pytest.mark.parametrize("suffix", ["", "_2"])
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_models_own_labels_are_not_learnt(bagwise, name, suffix):
    header = "text", "team", "category" + suffix, "labelled_by" + suffix
    rows = [
        (t, a, a, ("person", "chosen", "model", "model")[i // 6]) for i, (t, a) in enumerate(ROWS)
    ]
    records = (dict(zip(header, row, strict=True)) for row in rows)
    source = bagwise.write(name, as_csv(header, *rows) if name == "a.csv" else lines(records))
    for options in (), ("--tags",):
        log = bagwise.log(
            "train", source, "-o", "m.bw", "--replace", "--label-column", header[2], *options
        )
        assert "Read 12 documents" in log and "12 rows that a model labelled" in log
    assert classes(bagwise, source, "--replace", "--label-column", "team") == EACH


JSON_LINES = lines(RECORDS).splitlines(keepends=True)
ARFF = "@relation r\n@attribute text string\n@attribute label string\n@data\n"
MALFORMED = {
    "a.jsonl": ("", JSON_LINES, ['{"text": "cut\n', "junk\n"]),
    "a.csv": (
        "text,label\n",
        TABLE.splitlines(True)[1:],
        ['"open,billing\n', "well, no,billing\n"],
    ),
    "a.arff": (ARFF, [f"'{t}',{a}\n" for t, a in ROWS], ["'alone'\n", "a,b,c\n"]),
}


@pytest.mark.parametrize("repeats", [1, 300])
@pytest.mark.parametrize("name", MALFORMED)
def test_malformed_records_can_be_skipped(bagwise, name, repeats):
    head, good, (first, last) = MALFORMED[name]
    source = bagwise.write(name, "".join([head, first, *good * repeats, last, *good]))
    line = head.count("\n") + 1
    assert f"line {line}:" in refusal(bagwise, source)
    log = " ".join(bagwise.log("train", source, "-o", "m.bw", "--skip-bad").split())
    assert f"2 malformed records: {name}:{line}, {name}:{line + 24 * repeats + 1}" in log
    assert documents(bagwise, source, "--skip-bad") == WANTED * (repeats + 1)
    if name != "a.arff":
        back = bagwise.write("back" + name, annotated(bagwise, source, "--skip-bad"))
        assert documents(bagwise, back, "--label-column", "predicted") == WANTED * (repeats + 1)


def test_an_array_stays_json_without_its_malformed_records(bagwise):
    source = bagwise.write("a.json", '[{"text": oops},' + json.dumps(RECORDS * 300)[1:])
    back = json.loads(annotated(bagwise, source, "--skip-bad"))
    assert [r["predicted"] for r in back] == [team for _, team in ROWS] * 300
