import json
import math
import re
import select
import signal
import subprocess
from collections import Counter

from pytest import approx

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}


def next_line(child):
    assert select.select([child.stdout], [], [], 30)[0], "no answer came"
    return child.stdout.readline()


def test_every_line_gets_an_answer_and_ties_go_first(bagwise, things):
    output = bagwise.run("predict", bagwise.textbook(things[::-1]), stdin="apple\n\nsaw")
    assert output == "fruit\t0.6667\nfruit\t0.5000\ntool\t0.6667\n"


def test_top(bagwise, things):
    model = bagwise.textbook(things)
    assert bagwise.run("predict", model, "--top", 9, stdin="saw") == "tool\t0.6667\tfruit\t0.3333\n"
    assert bagwise.record("predict", model, "--text", "saw zebra") == {
        "label": "tool",
        "reason": None,
        "confidence": approx(2 / 3),
        "known": 1,
        "probabilities": {"tool": approx(2 / 3)},
    }


def test_min_confidence(bagwise, things):
    model = bagwise.textbook(things)
    output = bagwise.run("predict", model, "--min-confidence", 0.7, stdin="saw\nsaw saw\n")
    assert output == "\t0.6667\ntool\t0.8000\n"
    assert bagwise.answer(model, "zebra", "--min-confidence", 0)["label"] is None


def test_a_printed_confidence_is_the_exact_threshold(bagwise, topics):
    model = bagwise.train(topics(100))
    for _, text in topics(5, seed=2):
        answer = bagwise.answer(model, text)
        assert bagwise.answer(model, text, "--min-confidence", answer["confidence"]) == answer


def test_json_numbers_are_the_shortest_that_round_trip(bagwise, topics):
    model = bagwise.textbook(topics(300))
    output = bagwise.run("explain", model, bagwise.table(topics(300, length=30, seed=2)), "--json")
    numbers = []
    for line in output.splitlines():
        for each in json.loads(line, parse_float=lambda n: numbers.append(n) or float(n))[
            "classes"
        ]:
            for term in each["terms"]:
                assert term["likelihood"] == approx(
                    math.exp(term["contribution"] / term["count"]), rel=1e-6
                )
    usual = [number for number in numbers if abs(float(number)) >= 1e-4]
    assert len(set(usual)) > 1000 and usual == [repr(float(number)) for number in usual]


def test_precision_is_met(bagwise, topics):
    model, rows = bagwise.train(topics(3000)), topics(3000, seed=2)
    answers = bagwise.records("predict", model, bagwise.table(rows), "--precision", 0.95)
    given = [a["label"] == row[0] for a, row in zip(answers, rows, strict=True) if a["label"]]
    assert sum(given) / len(given) > 0.93
    assert 0.4 < len(given) / len(rows) < 0.95


def test_no_evidence_gives_no_label_unless_asked_to_guess(bagwise, topics):
    model = bagwise.train(topics(300))
    for text in "", "zzzzq qqqqz":
        answer = bagwise.answer(model, text)
        assert (answer["label"], answer["reason"]) == (None, "no evidence")
        assert sum(answer["probabilities"].values()) == approx(1)
        assert bagwise.answer(model, text, "--guess")["label"] in answer["probabilities"]
        assert bagwise.run("predict", model, "--text", text).startswith("\t0.3")
    answer = bagwise.answer(model, "t1w1 t1w2")
    assert (answer["label"], answer["reason"]) == ("c1", None) and 0 <= answer["familiarity"] <= 1


def test_the_summary_counts_each_reason(bagwise, topics):
    model = bagwise.train(topics(1000))
    table = bagwise.table([*topics(500, seed=2), ("c0", "zzzzq"), ("c0", "qqqqz")])
    arguments = "predict", model, table, "--precision", 0.95
    reasons = Counter(answer["reason"] for answer in bagwise.records(*arguments))
    assert reasons["no evidence"] == 2 and reasons["unsure"] > 0
    summary = bagwise.log(*arguments)
    answered = reasons.pop(None)
    assert f"Answered {answered}, and left {502 - answered} without a label" in summary
    assert all(f"{count} {reason}" in summary for reason, count in reasons.items())


def test_explain_says_why_a_label_is_empty(bagwise, topics):
    model = bagwise.train(topics(300))
    for text, options, reason in (
        ("zzzzq", (), "no evidence"),
        ("t0w1 t1w1", ("--min-confidence", 0.999), "unsure"),
    ):
        arguments = "explain", model, "--text", text, *options
        assert f"no label ({reason})" in bagwise.run(*arguments)
        explained = bagwise.record(*arguments)
        assert (explained["label"], explained["reason"]) == (None, reason)
        assert len(explained["classes"]) == 3


def test_explain_sums_the_terms_that_it_does_not_list(bagwise, topics):
    model, text = bagwise.train(topics(300)), topics(1, length=200, seed=2)[0][1]
    best, rival, _ = bagwise.record("explain", model, "--text", text)["classes"]
    pairs = zip(best["terms"], rival["terms"], strict=True)
    pulls = sorted((a["contribution"] - b["contribution"] for a, b in pairs), key=abs)[::-1]
    shown = bagwise.run("explain", model, "--text", text, "--terms", 5)
    column = [float(pull) for pull in re.findall(r"\d +([+-]\d+\.\d\d)\b", shown)]
    assert column[1:7] == approx([*pulls[:5], sum(pulls[5:])], abs=0.006)


def test_the_verdict_on_a_long_text_rests_on_all_of_it(bagwise, things):
    long = bagwise.write("long.txt", "apple " * 200_000 + "saw " * 300_000 + "zebra")
    shown = bagwise.run("explain", bagwise.textbook(things), long, "--format", "document")
    assert shown.count("apple apple") < 200 and re.search(r"saw +300000", shown)
    assert "Verdict: tool" in shown


def test_precision_needs_auto(bagwise, things):
    message = bagwise.refused("predict", bagwise.textbook(things), "--precision", 0.9, status=2)
    assert "auto" in message


def test_files_show_their_source_and_unreadable_ones_get_no_label(bagwise, things):
    bagwise.write("inbox/a.txt", "apple")
    bagwise.write("inbox/b.bin", bytes(range(256)))
    done = bagwise.succeed("predict", bagwise.textbook(things), "inbox")
    assert done.stdout == b"fruit\t0.6667\tinbox/a.txt\n\t0.0000\tinbox/b.bin\n"
    assert b"inbox/b.bin" in done.stderr


def test_parts_come_with_their_text_in_json(bagwise, things):
    arguments = bagwise.textbook(things), "--text", "An apple fell. I saw it."
    for command in "predict", "explain":
        parts = bagwise.records(command, *arguments, "--split", "sentences")
        assert [(part["label"], part["text"]) for part in parts] == [
            ("fruit", "An apple fell."),
            ("tool", "I saw it."),
        ]
        assert "text" not in bagwise.record(command, *arguments)


def test_annotating_uses_the_remembered_column(bagwise, things):
    training = bagwise.write("old.csv", "team,body,memo\nfruit,apple pear,x\ntool,hammer saw,y\n")
    columns = "--text-column", "body", "--label-column", "team"
    bagwise.run("train", training, "-o", "m.bw", "--method", "multinomial", *columns)
    new = bagwise.write("new.csv", "memo,body\napple apple pear pear,saw\napple pear,zebra\n")
    assert bagwise.run("predict", "m.bw", new, "--annotate", "--min-confidence", 0.6) == (
        "memo,body,predicted,confidence\n"
        "apple apple pear pear,saw,tool,0.6667\n"
        "apple pear,zebra,,0.5000\n"
    )


def test_annotating_with_top_adds_a_pair_of_columns_for_each(bagwise, things):
    new = bagwise.write("new.csv", "id,text\n1,saw\n")
    assert bagwise.run("predict", bagwise.textbook(things), new, "--annotate", "--top", 2) == (
        "id,text,predicted,confidence,predicted_2,confidence_2\n1,saw,tool,0.6667,fruit,0.3333\n"
    )


def test_threads_change_no_output(bagwise, topics):
    rows = topics(20_000, classes=30)
    model, table = bagwise.train(rows[:600]), bagwise.table(rows)
    for command in ("predict", "--top", "all"), ("test", "--json"):
        outputs = {bagwise.run(*command, model, table, "--threads", n) for n in (1, 2, 7)}
        assert len(outputs) == 1


def test_output_far_larger_than_its_input_stays_in_order(bagwise):
    fruit, tool = "f" * 1000, "t" * 1000
    model = bagwise.textbook([(fruit, "apple"), (tool, "saw")])
    kinds = [i % 7 == 0 for i in range(24_000)]
    lines = "".join(("apple" if kind else "saw").ljust(50) + "\n" for kind in kinds)
    output = bagwise.run("predict", model, bagwise.write("lines.txt", lines), "--threads", 3)
    assert [line[0] == "f" for line in output.splitlines()] == kinds


def test_a_pipe_gets_each_answer_at_once(bagwise, things):
    model = bagwise.textbook(things)
    with bagwise.start("predict", model, "--threads", 3, **PIPES) as child:
        for text, label in [(b"apple\n", b"fruit"), (b"saw\n", b"tool")] * 4:
            child.stdin.write(text)
            assert next_line(child).startswith(label)
            bagwise.write(model, "overwritten in place")
    assert child.returncode == 0


def test_an_error_ends_the_run_though_the_pipe_stays_open(bagwise, things):
    arguments = "predict", bagwise.textbook(things), "--format", "jsonl", "--threads", 3
    with bagwise.start(*arguments, stderr=subprocess.PIPE, **PIPES) as child:
        for _ in range(4):
            child.stdin.write(b'{"text": "apple"}\n')
            assert next_line(child).startswith(b"fruit")
        child.stdin.write(b'{"text": broken}\n')
        assert child.wait(30) == 1
        assert b"5" in child.stderr.read()


def test_the_first_error_in_the_input_is_the_one_reported(bagwise, things):
    good = '{"text": "apple pear and some more words"}\n' * 20_000
    broken = bagwise.write("broken.jsonl", (good + '{"text": broken}\n') * 3)
    model = bagwise.textbook(things)
    for threads in 1, 6:
        assert "20001" in bagwise.refused("predict", model, broken, "--threads", threads)


def test_a_model_with_one_class_is_refused_before_any_input(bagwise, things):
    assert "fruit" in bagwise.refused("predict", bagwise.textbook(things[:1]))


def test_a_full_standard_output_is_a_failure(bagwise, things):
    model, table = bagwise.textbook(things), bagwise.table(things)
    with open("/dev/full", "wb") as full:
        for command in ("predict", model, table), ("inspect", model), ("vectorize", table):
            assert "standard output" in bagwise.refused(*command, stdout=full)


def test_a_closed_pipe_ends_the_run_quietly(bagwise, things):
    lines = bagwise.write("lines.txt", "apple\n" * 300_000)
    arguments = "predict", bagwise.textbook(things), lines, "--threads", 3
    with bagwise.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert next_line(child).startswith(b"fruit")
        child.stdout.close()
        assert child.wait(30) == -signal.SIGPIPE and child.stderr.read() == b""
