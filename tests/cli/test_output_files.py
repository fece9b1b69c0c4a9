"""predict -o, and what is left when its input breaks."""

import resource

import pytest

ROWS = "id,text\n" + "".join(f"{i},an apple and {i} pears\n" for i in range(40_000))
BROKEN = ROWS + '40000,"never closed\n'


def test_the_output_may_replace_the_input(bagwise, things):
    model, table = bagwise.textbook(things), bagwise.write("new.csv", ROWS)
    (bagwise.folder / table).chmod(0o640)
    annotated = bagwise.run("predict", model, table, "--annotate")
    assert bagwise.run("predict", model, table, "--annotate", "-o", table) == ""
    assert bagwise.read(table).decode() == annotated
    assert (bagwise.folder / table).stat().st_mode & 0o777 == 0o640


def test_any_output_can_go_to_a_file_or_a_device(bagwise, things):
    arguments = "predict", bagwise.textbook(things), "--text", "saw", "--json"
    bagwise.run(*arguments, "-o", "out.jsonl")
    for name in "-", "/dev/stdout":
        assert bagwise.run(*arguments, "-o", name) == bagwise.read("out.jsonl").decode() != ""


def test_a_failure_leaves_the_file_as_it_was(bagwise, things):
    model, old = bagwise.textbook(things), bagwise.write("old.csv", "precious")
    good, broken = bagwise.write("good.csv", ROWS), bagwise.write("broken.csv", BROKEN)
    files = bagwise.files()

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    for name in old, "new.csv":
        assert "line 40002" in bagwise.refused("predict", model, broken, "-o", name)
        assert name in bagwise.refused(
            "predict", model, good, "-o", name, preexec_fn=limit_file_size
        )
    assert (bagwise.files(), bagwise.read(old)) == (files, b"precious")


def test_no_output_erases_what_it_came_from(bagwise, things):
    model, table = bagwise.textbook(things), bagwise.write("new.csv", "id,text\n1,saw\n")
    before = bagwise.read(model), bagwise.read(table), bagwise.files()
    assert "--annotate" in bagwise.refused("predict", model, table, "-o", table, status=2)
    assert model in bagwise.refused("predict", model, table, "--annotate", "-o", model)
    for name in "out.xlsx", "out.csv.gz":
        assert bagwise.attempt("predict", model, table, "--annotate", "-o", name).returncode == 2
    path = bagwise.folder / table
    with path.open("ab") as appended, path.open("rb") as same:
        assert "-o FILE" in bagwise.refused("predict", model, table, "--annotate", stdout=appended)
        assert table in bagwise.refused("explain", model, table, stdout=appended)
        assert bagwise.start("predict", model, stdin=same, stdout=appended).wait(30) == 1
    assert (bagwise.read(model), bagwise.read(table), bagwise.files()) == before


@pytest.mark.parametrize("options", [(), ("--json",), ("--annotate",)])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_broken_stream_is_answered_up_to_the_break(bagwise, things, options, threads):
    arguments = "predict", bagwise.textbook(things), "-", "--format", "csv", *options
    done = bagwise.attempt(*arguments, "--threads", threads, stdin=BROKEN)
    assert done.returncode == 1 and b"the output stops after 40,000 documents" in done.stderr
    assert done.stdout.decode() == bagwise.run(*arguments, stdin=ROWS)


def test_a_bad_record_inside_a_batch_keeps_those_before_it(bagwise, things):
    lines = '{"text": "apple"}\n' * 30_000 + '{"text": broken}\n{"text": "pear"}\n'
    done = bagwise.attempt("predict", bagwise.textbook(things), bagwise.write("a.jsonl", lines))
    assert done.stdout == b"fruit\t0.6667\n" * 30_000
    assert b"line 30001" in done.stderr and b"stops after 30,000 documents" in done.stderr
