import json
import math
import select
import signal
import subprocess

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
