"""Tables as people's programs save them give the same documents as a clean one."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from xml.sax.saxutils import escape

import pytest

ROWS = [
    ("billing", "Refund the £5 fee, please"),
    ("repair", 'The 5" screen is cracked'),
    ("billing", "My café invoice is wrong"),
    ("repair", "It won’t turn on\nsince Monday"),
    ("billing", 'You said "free", then charged me'),
    ("repair", "The hinge has snapped"),
]
HEADER = ("label", "text")
OBJECTS = [{"label": label, "text": text} for label, text in ROWS]
FLAT = [(label, text.replace("\n", " ")) for label, text in ROWS]


def as_csv(rows, **options):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **options}).writerows(rows)
    return out.getvalue()


def parse_csv(text, **options):
    return [tuple(row) for row in csv.reader(io.StringIO(text, newline=""), **options)]


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def workbook(**sheets):
    def row(cells):
        inline = (f'<c t="inlineStr"><is><t>{escape(cell)}</t></is></c>' for cell in cells)
        return f"<row>{''.join(inline)}</row>"

    names = "".join(f'<sheet name="{name}"/>' for name in sheets)
    members = {"xl/workbook.xml": f"<workbook><sheets>{names}</sheets></workbook>"}
    for number, rows in enumerate(sheets.values(), 1):
        members[f"xl/worksheets/sheet{number}.xml"] = (
            f"<w><sheetData>{''.join(map(row, rows))}</sheetData></w>"
        )
    return zipped(members)


def numbered(values):
    return {str(i): value for i, value in enumerate(values)}


CLEAN = as_csv([HEADER, *ROWS])
COLUMNS = {"label": [label for label, _ in ROWS], "text": [text for _, text in ROWS]}

SAVED = {
    "marked.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": as_csv([HEADER, *ROWS], lineterminator="\r\n").encode("cp1252"),
    "unicode.txt": as_csv([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "mac.csv": CLEAN.replace("\n", "\r"),
    "declared.csv": "sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "titled.csv": "Ticket export,\nMade,2024-03-01\n,\n" + CLEAN + ",\n\n",
    "bare.csv": as_csv(ROWS),
    "bare-swapped.tsv": "".join(f"{text}\t{label}\n" for label, text in FLAT),
    "joined.csv": as_csv([HEADER, *ROWS[:3]]) + "\ufeff" + as_csv([HEADER, *ROWS[3:]]),
    "unquoted.csv": "label,text\n" + "".join(f"{label},{text}\n" for label, text in FLAT),
    "pandas.csv": as_csv([("", *HEADER), *((i, *row) for i, row in enumerate(ROWS))]),
    "r.csv": as_csv([HEADER, *((i, *row) for i, row in enumerate(ROWS, 1))]),
    "spark.csv": "text,label\n"
    + "".join(f"{json.dumps(text, ensure_ascii=False)},{label}\n" for label, text in FLAT),
    "powershell.csv": "#TYPE Ticket\n" + as_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "sqlcmd.csv": "label,text\n-----,----\n" + as_csv(ROWS),
    "markdown.txt": "| label | text |\n|:---|---|\n"
    + "".join(f"| {label} | {text} |\n" for label, text in FLAT),
    "form.csv": as_csv([("Which team should look at it?", "What went wrong for you?"), *ROWS]),
    "plain-names.csv": as_csv([("assigned team", "customer request"), *ROWS]),
    "helpdesk.csv": as_csv(
        [
            ("Id", "Requester email", "Description", "Created at", "Team"),
            *(
                (90 + i, "ann@example.org", text, f"2024-03-1{i} 09:30", label)
                for i, (label, text) in enumerate(ROWS)
            ),
        ]
    ),
    "rows.jsonl": "".join(json.dumps(each) + "\r\n" for each in OBJECTS),
    "array.json": json.dumps(OBJECTS, indent=2),
    "api.json": json.dumps({"tickets": OBJECTS, "count": 6, "next_page": None}, indent=2),
    "columns.json": json.dumps({name: numbered(cells) for name, cells in COLUMNS.items()}),
    "lists.json": json.dumps(COLUMNS),
    "index.json": json.dumps(numbered(OBJECTS)),
    "split.json": json.dumps({"columns": HEADER, "index": list(range(6)), "data": ROWS}),
    "issues.json": json.dumps([{"body": text, "labels": [{"name": a}]} for a, text in ROWS]),
    "rows.train": "".join(f"__label__{label}\xa0{text}\n" for label, text in FLAT),
    "rows.xlsx": workbook(Notes=[("Made in March",)], Tickets=[HEADER, *ROWS]),
    "rows.csv.gz": gzip.compress(CLEAN.encode()),
    "rows.csv.xz": lzma.compress(CLEAN.encode()),
    "rows.csv.bz2": bz2.compress(CLEAN.encode()),
    "rows.zip": zipped({"rows.csv": CLEAN, "__MACOSX/._rows.csv": "\0\5\26\7"}),
}


def documents(bagwise, *args, **options):
    return [(r["label"], r["terms"]) for r in bagwise.records("vectorize", *args, **options)]


@pytest.fixture
def clean(bagwise):
    found = documents(bagwise, bagwise.write("clean.csv", CLEAN))
    assert [label for label, _ in found] == COLUMNS["label"]
    assert found[2][1] == dict.fromkeys(["my", "café", "invoice", "is", "wrong"], 1)
    return found


@pytest.fixture
def model(bagwise):
    return bagwise.textbook(ROWS)


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_table_reads_as_the_clean_one(bagwise, clean, name):
    assert documents(bagwise, bagwise.write(name, SAVED[name])) == clean


@pytest.mark.parametrize("name", ["windows.csv", "api.json", "rows.xlsx", "rows.csv.gz"])
def test_a_pipe_needs_no_name(bagwise, clean, name):
    assert documents(bagwise, "-", stdin=SAVED[name]) == clean


def test_another_encoding_can_be_named(bagwise):
    bagwise.write("ru.csv", "label;text\nсчёт;верните деньги\n".encode("cp1251"))
    found = documents(bagwise, "ru.csv", "--encoding", "cp1251")
    assert found == [("счёт", {"верните": 1, "деньги": 1})]


def test_cells_of_many_lines_survive_batch_edges(bagwise):
    rows = [(f"c{i % 3}", f'first, "{i}"\nc9,second') for i in range(40_000)]
    content = as_csv([HEADER, *rows, ("c0", "café")]).encode("cp1252")
    found = documents(bagwise, bagwise.write("long.csv", content))
    assert found.pop() == ("c0", {"café": 1})
    assert found == [
        (f"c{i % 3}", {"first": 1, str(i): 1, "c9": 1, "second": 1}) for i in range(len(rows))
    ]


@pytest.mark.parametrize("prefix", ["w", ""])
def test_words_with_digits_are_text(bagwise, prefix):
    rows = [("abc"[i % 3], f"{prefix}{i} {prefix}21 {prefix}57 {prefix}0") for i in range(60)]
    bagwise.write("codes.csv", as_csv([("topic", "body"), *rows]))
    assert 'text in "body", label in "topic"' in bagwise.log("train", "codes.csv", "-o", "m.bw")


def test_many_classes_of_long_documents_need_no_header(bagwise):
    bagwise.write("a.tsv", "".join(f"c{i % 900}\t{'some words ' * 60}{i}\n" for i in range(2000)))
    assert "label in column 1" in bagwise.log(
        "train", "a.tsv", "-o", "m.bw", "--method", "complement"
    )


def test_long_names_of_classes_are_not_the_text(bagwise):
    names = (
        "Credit reports, credit repair, or other reports",
        "Money transfer or other money service",
    )
    bagwise.write("a.csv", as_csv((f"problem with order {i}", names[i % 2]) for i in range(60)))
    assert "text in column 1, label in column 2" in bagwise.log("train", "a.csv", "-o", "m.bw")


def test_one_record_with_lists_is_not_a_table(bagwise):
    record = {"title": "no sound", "labels": [{"name": "bug"}, {"name": "audio"}]}
    (found,) = documents(bagwise, bagwise.write("issue.json", json.dumps(record)))
    assert found[1] == {"no": 1, "sound": 1}


REFUSED = {
    "open.csv": ('label,text\na,fine\nb,"open\na,more\n', "line 3"),
    "spilt.csv": ("text,label\nfine,a\nwell, no,b\nfine too,a\n", "line 3"),
    "shifted.csv": ("text,label,note\nfine,a,\nwell, no,b,\nfine too,a,\n", "line 3"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-12], "cut short"),
    "cut.json": (json.dumps(OBJECTS)[:-1], "cut short"),
    "old.xls": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "save it as .xlsx"),
    "unmarked.csv": (CLEAN.encode("utf-16le"), "--encoding"),
    "sheets.xlsx": (workbook(March=[HEADER, *ROWS], April=[HEADER, *ROWS]), "--sheet"),
    "tracker.csv": (
        as_csv(
            [
                ("Issue Type", "Labels", "Description"),
                *((label, "" if i else "ui", text) for i, (label, text) in enumerate(ROWS)),
            ]
        ),
        '"Issue Type", "Labels"; choose with --label-column',
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_broken_or_ambiguous_table_is_refused(bagwise, name):
    content, cause = REFUSED[name]
    message = bagwise.refused("train", bagwise.write(name, content), "-o", "never.bw")
    assert name in message and cause in message
    assert "never.bw" not in bagwise.files()


@pytest.mark.parametrize(
    ("header", "chosen"),
    [
        (("Body", "notes", "Subject"), '"Subject" and "Body"'),
        (("description", "notes", "subject"), '"subject" and "description"'),
        (("agent", "notes", "subject"), '"subject")'),
    ],
)
def test_the_model_remembers_its_columns(bagwise, header, chosen):
    rows = [("subject", "body", "team"), *(("help", text, label) for label, text in ROWS)]
    bagwise.write("old.csv", as_csv(rows))
    bagwise.run("train", "old.csv", "-o", "m.bw", "--text-column", "subject,body")
    bagwise.write("new.csv", as_csv([header, ("cracked", "a much longer remark here", "help")]))
    assert f"text in {chosen}" in bagwise.log("predict", "m.bw", "new.csv")


@pytest.mark.parametrize(
    ("encoding", "delimiter", "end"),
    [
        ("utf-8", ",", "\n"),
        ("utf-8-sig", ";", "\r\n"),
        ("cp1252", ";", "\r\n"),
        ("utf-16", "\t", "\r\n"),
    ],
)
def test_annotating_keeps_the_cells_and_the_form(bagwise, encoding, delimiter, end):
    model = bagwise.textbook([("réparer", "cracked hinge"), ("billing", "wrong invoice")])
    rows = [
        ("id", "text", "note"),
        ("0017", 'a "wrong" invoice,\ntwice', "=1+1"),
        ("0018", "cracked café hinge", " x "),
    ]
    content = as_csv(rows, delimiter=delimiter, lineterminator=end).encode(encoding)
    output = bagwise.succeed("predict", model, bagwise.write("new.csv", content), "--annotate")
    text = output.stdout.decode(encoding)
    back = parse_csv(text, delimiter=delimiter)
    assert [row[:3] for row in back] == rows
    assert [row[3] for row in back] == ["predicted", "billing", "réparer"]
    assert output.stdout[:4] == content[:4] and text.count(end) >= len(rows)


@pytest.mark.parametrize("name", ["titled.csv", "r.csv", "spark.csv", "array.json", "api.json"])
def test_an_annotated_table_trains_as_before(bagwise, model, clean, name):
    output = bagwise.run("predict", model, bagwise.write(name, SAVED[name]), "--annotate")
    again = bagwise.write("again-" + name, output)
    assert documents(bagwise, again) == clean
    assert documents(bagwise, again, "--label-column", "predicted") == clean
    assert "predicted" in bagwise.refused("predict", model, again, "--annotate")


def test_a_workbook_comes_back_as_csv_with_no_formulas(bagwise, model):
    bagwise.write("new.xlsx", workbook(Sheet1=[("id", "text"), ("=A1", "cracked hinge")]))
    back = parse_csv(bagwise.run("predict", model, "new.xlsx", "--annotate"))
    assert [row[:3] for row in back] == [
        ("\ufeffid", "text", "predicted"),
        ("'=A1", "cracked hinge", "repair"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_word_lists_are_read_as_windows_saves_them(bagwise, encoding):
    bagwise.write("words.txt", "café\r\n\r\nmy \r\n".encode(encoding))
    table = bagwise.table([("a", "my café invoice")])
    assert documents(bagwise, table, "--stop-words", "words.txt") == [("a", {"invoice": 1})]
    assert documents(bagwise, table, "--vocabulary", "words.txt") == [("a", {"my": 1, "café": 1})]
