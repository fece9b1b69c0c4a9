import os
import re
import unicodedata

import pytest

HOSTILE = "a\x1b]0;title\x07\x9b2J\u202eb\tc\nd"
OUR_CODES = re.compile(r"\x1b\[[\d;]*m|\r[^\r\n]*\x1b\[K")


def width(line):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


def every_view(model, data):
    return [
        ("train", data, "-o", model),
        ("explain", model, data),
        ("test", model, data),
        ("cv", data, "--folds", 2),
        ("audit", data),
        ("inspect", model),
        ("vectorize", data),
    ]


def test_users_text_cannot_drive_the_terminal(bagwise):
    rows = [(HOSTILE, f"{HOSTILE} x{i}") for i in range(4)] + [("z", HOSTILE), ("z", "plain")]
    data = bagwise.jsonl(rows, f"{HOSTILE}.jsonl")
    views = [
        *every_view("m.bw", data),
        ("train", data, "-o", "m.bw", "--tokens", "whitespace"),
        ("inspect", "m.bw"),
        ("predict", "m.bw", data, "--top", 2),
        ("predict", "m.bw", data, "--json"),
        ("predict", "m.bw", bagwise.write("in.csv", f'id,text\n1,"{HOSTILE}"\n'), "--annotate"),
        ("predict", HOSTILE),
        (HOSTILE,),
    ]
    for view in views:
        shown = OUR_CODES.sub("", bagwise.on_terminal(*view, columns=200))
        assert "title" in shown, view
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", shown), view


def test_one_line_for_each_document_whatever_the_names(bagwise):
    model = bagwise.textbook([(HOSTILE, "apple"), ("z", "saw")])
    bagwise.write(os.fsdecode(b"inbox/new\nline\xff.txt"), "apple")
    (line,) = bagwise.run("predict", model, "inbox").splitlines()
    label, _, source = line.split("\t")
    assert label == r"a\x1b]0;title\x07\u009b2J\u202eb\tc\nd"
    assert source.startswith(r"inbox/new\nline")
    assert bagwise.record("predict", model, "inbox")["label"] == HOSTILE


@pytest.mark.parametrize("columns", [56, 80])
def test_output_fits_the_terminal(bagwise, topics, columns):
    names = {"c0": "配送" * 30, "c1": "a-long-name-" * 9, "c2": "b"}
    rows = [(names[label], text + " 很好吃" * 3 + " " + "x" * 90) for label, text in topics(45)]
    for view in every_view("m.bw", bagwise.table(rows)):
        shown = OUR_CODES.sub("", bagwise.on_terminal(*view, columns=columns))
        assert 0 < max(map(width, shown.splitlines())) <= columns, view


def test_columns_line_up_around_wide_characters(bagwise):
    rows = [("配送", "apple"), ("billing", "saw")]
    lines = bagwise.run("test", bagwise.textbook(rows), bagwise.table(rows)).splitlines()
    wide, narrow = (next(line for line in lines if line.startswith(name)) for name, _ in rows)
    assert width(wide) == width(narrow) and len(wide) != len(narrow)


def test_words_are_shaded_only_on_a_colour_terminal(bagwise, things):
    view = "explain", bagwise.textbook(things), "--text", "Apple pear, zebra SAW"
    first_line = bagwise.on_terminal(*view).splitlines()[0]
    shades = {word: code for code, word in re.findall(r"\x1b\[([\d;]+)m(\w+)\x1b", first_line)}
    assert shades.keys() == {"Apple", "pear", "SAW"}
    assert shades["Apple"] == shades["pear"] != shades["SAW"]
    assert OUR_CODES.sub("", first_line) == view[-1]
    assert "m" not in "".join(OUR_CODES.findall(bagwise.on_terminal(*view, NO_COLOR="1")))
    assert "\x1b" not in bagwise.run(*view)


def test_a_long_text_is_shown_where_it_pulls_hardest(bagwise, things):
    text = "zebra " * 2000 + "hammer saw " + "yak " * 2000
    excerpt = bagwise.run("explain", bagwise.textbook(things), "--text", text).splitlines()[0]
    assert "hammer saw" in excerpt and excerpt[0] == excerpt[-1] == "…"


def test_a_narrow_table_wraps_and_loses_nothing(bagwise):
    labels = ["card_payment_fee_charged_twice_abroad", "card_payment_fee_charged_twice_at_home"]
    rows = list(zip(labels, ["apple", "saw"], strict=True))
    view = "test", bagwise.textbook(rows), bagwise.table(rows), "-q"
    shown = OUR_CODES.sub("", bagwise.on_terminal(*view, columns=50))
    classes = shown.split("\n\n")[1].splitlines()
    assert classes[0].split() == ["Class", "Documents", "Precision", "Recall", "F1"]
    assert "".join(line.split()[0] for line in classes[2:]) == "".join(labels)
    assert "…" not in shown


def test_a_word_and_its_punctuation_wrap_together(bagwise, things):
    text = "apple, (saw) pear's " * 12
    model = bagwise.textbook(things)
    for columns in range(40, 60):
        shown = bagwise.on_terminal("explain", model, "--text", text, columns=columns)
        lines = OUR_CODES.sub("", shown).split("\n\n")[0].splitlines()
        assert " ".join(lines).split() == text.split() and max(map(len, lines)) <= columns


def test_right_to_left_labels_leave_the_columns_in_order(bagwise):
    rows = [("شكاوى", "apple"), ("billing", "saw")]
    view = "test", bagwise.textbook(rows), bagwise.table(rows)
    assert "شكاوى\u200e " in bagwise.on_terminal(*view)
    assert "\u200e" not in bagwise.run(*view)


def test_explain_names_only_single_new_words(bagwise):
    model = bagwise.train([("food", "很好吃 apples"), ("tool", "锤子 saw")])
    shown = bagwise.run("explain", model, "--text", "好很子 zebra applesauce")
    assert "New to the model: zebra, applesauce." in shown
    assert "applesauce (new)" in shown
