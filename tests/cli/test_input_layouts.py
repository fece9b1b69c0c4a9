"""Other tools' layouts give the right documents, or a refusal that names the way out."""

import csv
import gzip
import io
import json
import re
import resource

import pytest

THINGS = ["lamp", "kettle", "desk", "phone", "chair", "radio", "oven", "clock"]
PHRASES = {
    "billing": "my card was charged twice for the {}",
    "shipping": "the parcel with my {} has not arrived",
    "account": "i cannot log in to register the {}",
}
TEAMS = list(PHRASES)
ROWS = [(phrase.format(thing), team) for thing in THINGS for team, phrase in PHRASES.items()]
WANTED = [(text, [team]) for text, team in ROWS]
NUMBERED = [(text, [str(TEAMS.index(team))]) for text, team in ROWS]


def as_csv(*rows, **options):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n", **options).writerows(rows)
    return out.getvalue()


def lines(records):
    return "".join(json.dumps(each) + "\n" for each in records)


def flags(team, yes=1, no=0):
    return [yes if team == each else no for each in TEAMS]


def keyed(team, yes=1, no=0):
    return dict(zip(TEAMS, flags(team, yes, no), strict=True))


def documents(bagwise, *args, **options):
    found = bagwise.records("vectorize", *args, **options)
    return [
        (" ".join(r["terms"]), r.get("labels") or [r["label"]] * bool(r["label"])) for r in found
    ]


def classes(bagwise, *args, **options):
    bagwise.run("train", *args, "-o", "m.bw", **options)
    found = bagwise.record("inspect", "m.bw")["classes"]
    return {label: about["documents"] for label, about in found.items()}


def is_tagger(bagwise):
    return "labels" in bagwise.record("predict", "m.bw", "--text", "my card")


def studio_task(number, text, team, **more):
    def result(choice):
        value = {"choices": [choice]}
        return [
            {"value": value, "id": "x", "from_name": "team", "to_name": "text", "type": "choices"}
        ]

    return {
        "id": number,
        "annotations": [{"id": number, "completed_by": number % 2, "result": result(team)}],
        "predictions": [{"model_version": "one", "result": result(TEAMS[number % 2])}],
        "file_upload": f"batch{number % 2}.csv",
        "data": {"text": text, **more},
    }


def arff(rows):
    quoted = "".join(f"'{text}',{team}\n" for text, team in rows)
    head = "% Tickets\n@RELATION t\n\n@ATTRIBUTE 'the text' STRING\n"
    return f"{head}@ATTRIBUTE @@class@@ {{{','.join(TEAMS)}}}\n\n@DATA\n% first\n{quoted}"


NAMED = {
    "columns.csv": as_csv(("id", "comment_text", *TEAMS), *((7, t, *flags(a)) for t, a in ROWS)),
    "floats.csv": as_csv(("text", *TEAMS), *((t, *flags(a, "1.0", "0.0")) for t, a in ROWS)),
    "dummies.csv": as_csv((*TEAMS, "body"), *((*flags(a, True, False), t) for t, a in ROWS)),
    "crosses.csv": as_csv(("Text", *TEAMS), *((t, *flags(a, "x", "")) for t, a in ROWS)),
    "dicts.csv": as_csv(("text", "cats"), *((t, keyed(a, True, False)) for t, a in ROWS)),
    "keys.jsonl": lines({"text": t, **keyed(a)} for t, a in ROWS),
    "spacy.jsonl": lines({"text": t, "cats": keyed(a, 1.0, 0.0)} for t, a in ROWS),
    "sparse.jsonl": lines({"text": t, "labels": {a: True}} for t, a in ROWS),
    "nested.jsonl": lines({"text": t, "gold": keyed(a)} for t, a in ROWS),
    "spacy2.json": json.dumps([(t, {"cats": keyed(a)}) for t, a in ROWS]),
    "pairs.json": json.dumps(ROWS, indent=1),
    "pairs.jsonl": lines(row[::-1] for row in ROWS),
    "headed.json": json.dumps([("text", "label"), *ROWS]),
    "pages.json": json.dumps(
        [[{"text": t, "label": a} for t, a in p] for p in (ROWS[:9], ROWS[9:])]
    ),
    "studio.json": json.dumps([studio_task(i, *row) for i, row in enumerate(ROWS)]),
    "studio-min.json": json.dumps(
        [
            {"text": t, "id": i, "team": a if i % 2 else {"choices": [a]}, "annotator": i % 2}
            for i, (t, a) in enumerate(ROWS)
        ]
    ),
    "rasa.json": json.dumps(
        {
            "rasa_nlu_data": {
                "lookup_tables": [{"name": f"list{i}", "elements": ["a"]} for i in range(40)],
                "common_examples": [
                    {"text": t, "intent": a, "entities": [{"value": "lamp", "entity": "item"}]}
                    for t, a in ROWS
                ],
            }
        }
    ),
    "hub.json": json.dumps(
        {
            "features": [{"name": "text"}, {"name": "label"}],
            "rows": [
                {"row_idx": i, "row": {"text": t, "label": a}} for i, (t, a) in enumerate(ROWS)
            ],
        }
    ),
    "search.json": json.dumps(
        {"took": 3, "hits": {"hits": [{"_source": {"body": t, "team": a}} for t, a in ROWS]}}
    ),
    "prodigy.jsonl": lines(
        {"text": t, "options": [{"id": "a", "text": "A"}], "accept": [a], "answer": "accept"}
        for t, a in ROWS
    ),
    "weka.arff": arff(ROWS),
    "weka.txt": arff(ROWS).replace("\n", "\r\n"),
    "orange.tab": "Priority\tTeam\tText\nlow high\tdiscrete\tstring\n\tclass\tmeta\n"
    + "".join(f"{('low', 'high')[i % 2]}\t{a}\t{t}\n" for i, (t, a) in enumerate(ROWS)),
    "orange-plain.tab": as_csv(
        ("Text", "Team"), ("string", "discrete"), ("", ""), *ROWS, delimiter="\t"
    ),
    "weka.csv": arff(ROWS),
    "fasttext.csv": "".join(f"__label__{a} {t}\n" for t, a in ROWS),
    "prefixed.csv": "".join(f"__label__{a},{t}\n" for t, a in ROWS),
    "commas.txt": "".join(f"__label__{a}, {t}\n" for t, a in ROWS),
    "quoted.txt": as_csv(*([f"__label__{a} {t},"] for t, a in ROWS)),
    "file-names.csv": as_csv(
        ("document", "wording", "class"), *((f"scan{i}.pdf", *row) for i, row in enumerate(ROWS))
    ),
    "counts.csv": as_csv(("comments", "story", "label"), *((i, *r) for i, r in enumerate(ROWS))),
    "translation.csv": as_csv(("text", "target", "team"), *((t, t[::-1], a) for t, a in ROWS)),
    "swapped.csv": as_csv(("label", "text"), *ROWS),
}


@pytest.mark.parametrize("name", NAMED)
def test_a_layout_gives_its_documents(bagwise, name):
    assert documents(bagwise, bagwise.write(name, NAMED[name])) == WANTED
    assert classes(bagwise, name) == dict.fromkeys(TEAMS, 8) and not is_tagger(bagwise)
    assert [r["label"] for r in bagwise.records("predict", "m.bw", name)] == [
        team for _, team in ROWS
    ]


PLACED = {
    "setfit.jsonl": lines({"text": t, "label": flags(a)} for t, a in ROWS),
    "floats.jsonl": lines({"text": t, "labels": flags(a, 1.0, 0.0)} for t, a in ROWS),
    "savetxt.csv": as_csv(*((t, *flags(a, "1.000e+00", "0.000e+00")) for t, a in ROWS)),
    "lists.csv": as_csv(("text", "labels"), *((t, flags(a)) for t, a in ROWS)),
    "numpy.csv": as_csv(
        ("text", "y"), *((t, f"[{' '.join(flags(a, '1.', '0.'))}]") for t, a in ROWS)
    ),
    "bare.csv": as_csv(*((t, *flags(a)) for t, a in ROWS)),
    "ids.csv": as_csv(("text", "labels"), *((t, [TEAMS.index(a)]) for t, a in ROWS)),
    "ids.jsonl": lines({"text": t, "labels": [TEAMS.index(a)]} for t, a in ROWS),
}


@pytest.mark.parametrize("name", PLACED)
def test_places_are_numbered_from_zero(bagwise, name):
    assert documents(bagwise, bagwise.write(name, PLACED[name])) == NUMBERED


@pytest.mark.parametrize("last", [(1, 1, 0), (0, 0, 0)])
@pytest.mark.parametrize("piped", [False, True])
def test_one_late_row_makes_a_tagger(bagwise, last, piped):
    rows = [(t, *flags(a)) for t, a in ROWS] * 400
    content = as_csv(("text", *TEAMS), *rows, ("hello there", *last))
    source = ["-"] if piped else [bagwise.write("late.csv", content)]
    counts = classes(bagwise, *source, stdin=content * piped)
    assert counts == {team: 3200 + flag for team, flag in zip(TEAMS, last, strict=True)}
    assert is_tagger(bagwise)


def test_a_piped_table_of_single_classes_is_read_whole(bagwise):
    content = as_csv(("text", *TEAMS), *[(t, *flags(a)) for t, a in ROWS] * 400)
    assert classes(bagwise, "-", stdin=content) == dict.fromkeys(TEAMS, 3200)
    assert not is_tagger(bagwise)


def test_rows_yet_to_be_labelled_are_not_examples_of_none(bagwise):
    table = bagwise.write("a.csv", NAMED["floats.csv"] + "not done yet,,,\nhalf done,0,,0\n")
    assert "2 rows that are not labelled yet" in bagwise.log("train", table, "-o", "m.bw")
    assert not is_tagger(bagwise)


def test_several_label_columns_can_be_named(bagwise):
    rows = [(t, *flags(a, "yes", "no"), a, "urgent" * (i % 2)) for i, (t, a) in enumerate(ROWS)]
    table = bagwise.write("a.csv", as_csv(("text", *TEAMS, "first", "second"), *rows))
    assert classes(bagwise, table, "--label-column", "billing,account") == {
        "billing": 8,
        "account": 8,
    }
    assert is_tagger(bagwise)
    assert '"billing" and "account"' in bagwise.log("test", "m.bw", table)
    assert classes(bagwise, table, "--label-column", "first,second")["urgent"] == 12


def test_tags_are_read_back(bagwise):
    odd = ['say "hi"', "a\\b, c", "é"]
    rows = [(t, *flags(a)[:2], 1 - i % 2 * (a != "account")) for i, (t, a) in enumerate(ROWS)]
    classes(bagwise, bagwise.write("a.csv", as_csv(("text", *odd), *rows)))
    for name, content in (
        ("b.csv", as_csv(("text",), *(r[:1] for r in ROWS))),
        (
            "b.jsonl",
            lines({"text": t} for t, _ in ROWS),
        ),
    ):
        given = bagwise.records("predict", "m.bw", bagwise.write(name, content))
        back = bagwise.write("back-" + name, bagwise.run("predict", "m.bw", name, "--annotate"))
        read = documents(bagwise, back, "--label-column", "predicted")
        assert [labels for _, labels in read] == [each["labels"] for each in given]
        assert {label for _, labels in read for label in labels} == set(odd)


def test_lists_of_examples_are_documents(bagwise):
    by_team = {team: [t for t, a in ROWS if a == team] for team in TEAMS}
    intents = [
        {"tag": a, "patterns": ts, "responses": ["Sorry to hear it"]} for a, ts in by_team.items()
    ]
    watson = [{"intent": a, "examples": [{"text": t} for t in ts]} for a, ts in by_team.items()]
    for content in by_team, {"intents": intents}, {"description": "Our bot", "intents": watson}:
        found = documents(bagwise, bagwise.write("bot.json", json.dumps(content)))
        assert sorted(found) == sorted(WANTED)


def test_one_of_several_lists_is_chosen_with_sheet(bagwise):
    source = bagwise.write("all.json", json.dumps({"val": ROWS[:3], "train": ROWS}))
    assert '"val", "train"; choose with --sheet' in bagwise.refused("vectorize", source)
    assert documents(bagwise, source, "--sheet", "train") == WANTED


def test_a_cancelled_annotation_gives_no_label(bagwise):
    tasks = [studio_task(i, *row) for i, row in enumerate(ROWS)]
    tasks[0]["annotations"][0]["was_cancelled"] = True
    found = documents(bagwise, bagwise.write("a.json", json.dumps(tasks)))
    assert found == [(ROWS[0][0], []), *WANTED[1:]]


def test_a_path_through_lists_can_be_named(bagwise):
    records = ({"body": t, "labels": [{"name": "x", "colour": a}]} for t, a in ROWS)
    source = bagwise.write("a.jsonl", lines(records))
    assert documents(bagwise, source, "--label-column", "labels.colour") == WANTED


def test_pairs_are_annotated_in_place(bagwise):
    classes(bagwise, bagwise.write("headed.json", NAMED["headed.json"]))
    back = json.loads(bagwise.run("predict", "m.bw", "headed.json", "--annotate"))
    assert back[0] == ["text", "label", "predicted", "confidence"]
    assert [tuple(row[:3]) for row in back[1:]] == [(t, a, a) for t, a in ROWS]


def test_long_integers_stay_exact(bagwise):
    ids = [10**20 + 1, 10**20 + 2, -(10**19) - 1, 2**64]
    source = bagwise.write("a.jsonl", lines({"text": f"a {i}", "label": i} for i in ids))
    assert [labels for _, labels in documents(bagwise, source)] == [[str(i)] for i in ids]


def test_prodigys_rejected_answers_are_not_learnt(bagwise):
    wrong = [{"text": t, "label": "account", "answer": "reject"} for t, _ in ROWS[:2]]
    right = [{"text": t, "label": a, "answer": "accept"} for t, a in ROWS]
    source = bagwise.write("a.jsonl", lines([*wrong, *right, {**right[0], "answer": "ignore"}]))
    assert "3 rows whose answer is not accept" in bagwise.log("train", source, "-o", "m.bw")
    assert classes(bagwise, source) == dict.fromkeys(TEAMS, 8)
    assert classes(bagwise, source, "--label-column", "answer") == {"accept": 24, "reject": 2}


@pytest.mark.parametrize(("name", "gap"), [("a.txt", " "), ("a.tsv", "\t"), ("a.csv", ",")])
def test_fasttext_labels_that_run_together(bagwise, name, gap):
    content = "__label__a__label__b one\n__label__a,__label__c two\n__label__b three\n"
    assert documents(bagwise, bagwise.write(name, content.replace(" ", gap))) == [
        ("one", ["a", "b"]),
        ("two", ["a", "c"]),
        ("three", ["b"]),
    ]


SPARK = ['the 27", not the 24" screen', 'ends in 5"', '""two', "C:\\dir\\, ok", 'a\nb", c']


def as_spark(rows):
    def cell(text):
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    return "text,label\n" + "".join(f"{cell(text)},{label}\n" for text, label in rows)


@pytest.mark.parametrize("write", [as_spark, lambda rows: as_csv(("text", "label"), *rows)])
def test_quotes_and_backslashes(bagwise, write):
    rows = [(text, f"c{i}") for i, text in enumerate([*SPARK, "ends in \\", 'a \\", b'])]
    plain = bagwise.write("a.jsonl", lines({"text": t, "label": a} for t, a in rows))
    assert documents(bagwise, bagwise.write("a.csv", write(rows))) == documents(bagwise, plain)


@pytest.mark.parametrize("kind", ["csv", "csv.gz", "json"])
def test_sparks_folder_of_parts_is_one_table(bagwise, kind):
    for number, rows in enumerate([[], ROWS[:1], ROWS[1:]]):
        content = (
            lines({"text": t, "label": a} for t, a in rows) if kind == "json" else as_spark(rows)
        )
        name = f"part-0000{number}-5f0c9a1e-1111-c000.{kind}"
        bagwise.write(f"out/{name}", gzip.compress(content.encode()) if "gz" in kind else content)
        bagwise.write(f"out/.{name}.crc", "crc")
    bagwise.write("out/_SUCCESS", "")
    assert documents(bagwise, "out") == WANTED
    classes(bagwise, "out")
    back = bagwise.write(
        f"back.{kind[:4]}".rstrip("."), bagwise.run("predict", "m.bw", "out", "--annotate")
    )
    assert documents(bagwise, back, "--label-column", "predicted") == WANTED


REFUSED = {
    "score.csv": (
        as_csv(
            ("colour", "review", "feedback"),
            *((("red", "blue")[i > 9], t, i % 2) for i, (t, _) in enumerate(ROWS)),
        ),
        '"colour", "feedback"; choose with --label-column',
    ),
    "two.csv": (
        as_csv(
            ("text", "category", "sentiment"),
            *((t, a, "+-"[i % 2]) for i, (t, a) in enumerate(ROWS)),
        ),
        '"category", "sentiment"; choose with --label-column',
    ),
    "beside.csv": (
        as_csv(
            ("text", "team", "vip", "late"),
            *((t, a, i % 2, i // 3 % 2) for i, (t, a) in enumerate(ROWS)),
        ),
        '"team", or in the 0/1 columns "vip" and "late"',
    ),
    "scores.csv": (
        as_csv(("text", "label"), *((t, i / 37) for i, (t, _) in enumerate(ROWS))),
        "no column looks like the label",
    ),
    "late.csv": (
        NAMED["floats.csv"] + NAMED["floats.csv"] * 100 + "odd one,0.5,0,0\n",
        '"billing" has 0.5',
    ),
    "pushed.csv": (
        "text,label,,\n" + "".join(f"{t},{a},,\n" for t, a in ROWS) + "hello,my card,billing,\n",
        "line 26",
    ),
    "glued.txt": ("".join(f"__label__{a},{t}\n" for t, a in ROWS), "--format csv"),
    "binary.jsonl": (
        lines(
            {"text": t, "label": "BILL", "answer": ("reject", "accept")[a == "billing"]}
            for t, a in ROWS
        ),
        "--label-column answer",
    ),
    "sparse.arff": (
        "@relation r\n@attribute a numeric\n@attribute c {x,y}\n@data\n{0 1,1 y}\n",
        "sparse ARFF",
    ),
    "wide.csv": (
        as_csv(["text", "label", *(f"c{i}" for i in range(65535))], ["a b", "c"]),
        "65,536 columns",
    ),
    "keys.jsonl": (
        lines([{**dict.fromkeys(map(str, range(999)), 2), "text": "a", "label": "b"}]),
        "1,000 keys",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_doubtful_layout_is_refused(bagwise, name):
    content, cause = REFUSED[name]
    assert cause in bagwise.refused("train", bagwise.write(name, content), "-o", "m.bw")


def test_the_limits_themselves_are_read(bagwise):
    wide = as_csv([*(f"c{i}" for i in range(65534)), "text", "label"], [""] * 65534 + ["a b", "c"])
    assert documents(bagwise, bagwise.write("wide.csv", wide)) == [("a b", ["c"])]
    record = {**dict.fromkeys(map(str, range(998)), 2), "text": "a", "label": "b"}
    assert documents(bagwise, bagwise.write("a.jsonl", lines([record]))) == [("a", ["b"])]
    over = bagwise.write("b.jsonl", REFUSED["keys.jsonl"][0])
    assert documents(bagwise, over, "--text-column", "text", "--label-column", "label") == [
        ("a", ["b"])
    ]


@pytest.mark.parametrize("header", ["label\n", "Team\n", ""])
def test_a_table_of_labels_alone_has_no_text(bagwise, header):
    classes(bagwise, bagwise.write("a.csv", as_csv(*ROWS)))
    labels = bagwise.write("labels.tsv", header + "".join(a + "\n" for _, a in ROWS))
    assert "no column looks like the text" in bagwise.refused("predict", "m.bw", labels)


@pytest.mark.parametrize("odd", [("feedback", "complaint"), ("topic", "review"), ("label", "text")])
@pytest.mark.parametrize("place", [1, 8])
def test_a_row_of_usual_names_does_not_hide_the_rows_above(bagwise, odd, place):
    rows = [row[::-1] for row in ROWS]
    rows.insert(place, odd)
    assert len(documents(bagwise, bagwise.write("a.tsv", as_csv(*rows, delimiter="\t")))) == 25


def test_text_in_columns_with_no_name_is_kept(bagwise):
    titled = as_csv(
        *((TEAMS.index(a), f"Order number {100 + i}", t) for i, (t, a) in enumerate(ROWS))
    )
    assert documents(bagwise, bagwise.write("a.csv", titled))[0] == (
        f"order number 100 {ROWS[0][0]}",
        ["0"],
    )
    for every in 1, 2, 7:
        rows = [
            (a, "hello", t, "") if i % every == 0 else (a, t, "", "")
            for i, (t, a) in enumerate(ROWS)
        ]
        found = documents(bagwise, bagwise.write("b.csv", as_csv(("label", "text", "", ""), *rows)))
        assert [text.removeprefix("hello ") for text, _ in found] == [text for text, _ in ROWS]


def test_the_summary_accounts_for_what_is_passed_over(bagwise):
    content = (
        "Tickets,\n,\ntext,label,\n(free),(team)\n"
        + as_csv(*ROWS)
        + "text,label,\nsee it,billing,note\nTotal,24\n"
    )
    log = " ".join(bagwise.log("train", bagwise.write("a.csv", content), "-o", "m.bw").split())
    for what, line in [
        ("title row", 1),
        ("empty row", 2),
        ("row that only describes the columns", 4),
        ("repeat of the header", 29),
        ("row's cells beyond the table", 30),
        ("row of totals", 31),
    ]:
        assert f"1 {what}: a.csv:{line}" in log
    for name in "table_of_contents/1", "body/1", "body/.DS_Store", ".NET/1":
        bagwise.write(f"pages/{name}", "some words")
    log = " ".join(bagwise.log("train", "pages", "-o", "m.bw").split())
    assert "2 classes" in log and "pages/.NET, pages/body/.DS_Store" in log


BROKEN = {
    "a.csv": 'id,text\n1,my card\n2,the parcel\n3,"open\n',
    "b.csv": "text,id\nmy card,1\nthe parcel,2\nwell, no,3\n",
    "a.jsonl": '\n{"text": "my card"}\n{"text": "the parcel"}\n{"text": \n{"text": "log in"}\n',
    "a.csv.gz": gzip.compress(b"id,text\n1,my card\n2,the parcel\n3,log")[:-8],
    "c.csv": "id,text\n1,my card\n2,the parcel\n3,".encode("utf-16") + b"\0\xdc\n\0",
}


@pytest.mark.parametrize("name", BROKEN)
@pytest.mark.parametrize("options", [(), ("--annotate",)])
def test_the_records_before_a_break_are_answered(bagwise, name, options):
    classes(bagwise, bagwise.write("good.csv", as_csv(*ROWS)))
    done = bagwise.attempt("predict", "m.bw", bagwise.write(name, BROKEN[name]), *options)
    assert done.returncode == 1 and f"{name}, line 4: ".encode() in done.stderr
    assert [team.encode() in done.stdout.replace(b"\0", b"") for team in TEAMS] == [
        True,
        True,
        False,
    ]


SENTENCES = {
    "cp1251": "Мне дважды списали деньги за этот заказ, и никто не отвечает на письма",
    "koi8_r": "Мне дважды списали деньги за этот заказ, и никто не отвечает на письма",
    "cp1250": "Proszę o zwrot pieniędzy, ponieważ przesyłka nie dotarła do mnie w środę",
    "cp1252": "Je n’ai pas reçu le colis commandé à Noël, et la facture est déjà payée",
    "cp1253": "Δεν έχω λάβει το δέμα που παρήγγειλα και κανείς δεν απαντά στο τηλέφωνο",
    "cp1254": "Siparişim bir haftadır gelmedi ve müşteri hizmetleri bana cevap vermiyor",
    "cp1255": "החבילה שהזמנתי לא הגיעה ואף אחד לא עונה לי על המכתבים שלי בכל העולם",
    "cp1256": "لم يصل الطلب الذي دفعت ثمنه في الأسبوع الماضي ولا أحد يرد على الرسائل",
    "gbk": "我的订单到现在还没有发货，客服也一直不回复我的问题",
    "cp950": "我的訂單到現在還沒有出貨／退款，客服也一直不回覆我的問題",
    "cp932": "注文した商品がまだ届いていません。①番の髙橋です。確認してください",
    "euc_jp": "注文した商品がまだ届いていません。早く確認してください",
    "cp949": "주문한 상품이 아직 도착하지 않았습니다 빨리 확인해 주세요",
}


@pytest.mark.parametrize("encoding", SENTENCES)
@pytest.mark.parametrize("plain_rows", [0, 300])
def test_an_encoding_is_detected_and_kept(bagwise, encoding, plain_rows):
    sentence = SENTENCES[encoding]
    label = sentence.split()[0][:7]
    rows = [("ok", "words " * 200)] * plain_rows + [(label, sentence)] * 4
    content = as_csv(("label", "text"), *rows).rstrip()
    saved = bagwise.write("saved.csv", content.encode(encoding))
    assert documents(bagwise, saved) == documents(bagwise, bagwise.write("clean.csv", content))
    shown = re.search(r'read as [\w-]+: "(.+)"', bagwise.log("vectorize", saved))[1]
    assert not shown.isascii() and shown in f"{label} {sentence} {label}".replace(",", "")
    model = bagwise.textbook([(label, f"words {sentence}"), ("other", "unheard " * 50)])
    back = bagwise.succeed("predict", model, saved, "--annotate").stdout.decode(encoding)
    assert [row[:3] for row in csv.reader(io.StringIO(back))][1:] == [[*row, label] for row in rows]


@pytest.mark.parametrize(
    ("encoding", "name", "sentence"),
    [
        ("mac_roman", "macintosh", SENTENCES["cp1252"]),
        ("cp850", "cp850", "Die Größe gefällt mir überhaupt nicht, ich möchte es zurückgeben"),
        ("cp866", "cp866", SENTENCES["cp1251"]),
        (
            "mac_cyrillic",
            "x-mac-cyrillic",
            "Верните деньги, у меня нет заказа",
        ),
        ("mac_roman", "macintosh", "Die Größe gefällt mir überhaupt nicht"),
        ("cp852", "cp852", SENTENCES["cp1250"]),
        ("cp1257", "cp1257", "Prašau grąžinti pinigus, nes žmonių užsakymų niekas nepristatė"),
        ("cp1258", "cp1258", "Tôi chưa nhâ\u0323n đươ\u0323c đơn ha\u0300ng cu\u0309a tôi"),
        ("cp874", "tis-620", "สินค้าที่สั่งยังมาไม่ถึงและไม่มีใครตอบข้อความเลย"),
    ],
)
def test_a_doubtful_encoding_is_asked_about(bagwise, encoding, name, sentence):
    content = as_csv(("label", "text"), *[("a", sentence)] * 4)
    saved = bagwise.write("saved.csv", content.encode(encoding))
    assert re.search("not clear.*--encoding", bagwise.refused("vectorize", saved))
    assert "--encoding" in bagwise.refused("vectorize", saved, "--format", "document")
    clean = documents(bagwise, bagwise.write("clean.csv", content))
    assert documents(bagwise, saved, "--encoding", name) == clean


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Søren and José met Müller in São Paulo…twice—for £5, at Nº 5 and 5µm"),
        ("cp1252", "WINNER, å£900 is yours. It‰Û÷s ÌÏ who won, so claim å£1.50 a day"),
        ("cp1250", "Mulţumesc, însă aş dori să primesc şi factura în această săptămână"),
        ("cp1250", "Proszę o zwrot, bo mają moją paczkę i nie chcą jej oddać"),
        ("iso8859_2", "Proszę o zwrot, bo mają moją paczkę i nie chcą jej oddać"),
        ("cp1253", "Άλλο ένα δέμα που παρήγγειλα δεν ήρθε και κανείς δεν απαντά"),
        ("iso8859_7", "Άλλο ένα δέμα που παρήγγειλα δεν ήρθε και κανείς δεν απαντά"),
    ],
)
def test_names_symbols_and_kindred_encodings_raise_no_doubt(bagwise, encoding, text):
    content = as_csv(("label", "text"), ("a", text))
    clean = documents(bagwise, bagwise.write("clean.csv", content))
    assert documents(bagwise, bagwise.write("saved.csv", content.encode(encoding))) == clean


def test_a_bad_byte_spoils_only_itself(bagwise):
    content = "label,text\na,привет мир\nb,добрый день".encode() + b"\xd0\nb,caf\xe9\n"
    source = bagwise.write("a.csv", content)
    assert [text for text, _ in documents(bagwise, source)] == ["привет мир", "добрый день", "caf"]
    assert "not UTF-8: a.csv:3" in bagwise.log("vectorize", source)


@pytest.mark.parametrize("options", [(), ("--encoding", "gbk")])
def test_the_euro_of_gbk_is_read_and_kept(bagwise, options):
    row = SENTENCES["gbk"].encode("gbk") + b"\x805"
    source = bagwise.write("a.csv", b"text\n" + row + b"\n")
    assert "€" in bagwise.records("vectorize", source, *options)[0]["terms"]
    model = bagwise.textbook([("a", "one"), ("b", "two")])
    assert row in bagwise.succeed("predict", model, source, "--annotate", *options).stdout


def test_running_out_of_memory_is_an_error(bagwise):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (150 << 20, 150 << 20))

    if bagwise.attempt("--version", preexec_fn=limit).returncode:
        pytest.skip("a sanitizer needs more address space")
    source = bagwise.write("a.csv.gz", gzip.compress(b"label,text\na," + b"w " * (100 << 20), 1))
    assert "out of memory" in bagwise.refused("train", source, "-o", "m.bw", preexec_fn=limit)
