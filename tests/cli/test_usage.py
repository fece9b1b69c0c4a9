import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def commands(bagwise):
    listed = bagwise.run("--help").split("Commands:\n")[1]
    return re.findall(r"^  (\w+)", listed, re.M)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("trian a -o m", "did you mean train?"),
        ("frobnicate", "--help"),
        ("train a -o m --methd auto", "did you mean --method?"),
        ("train a -o m --meth auto", "did you mean --method?"),
        ("train a -o m --meth=auto", "did you mean --method?"),
        ("predict m --min", "did you mean --min-confidence?"),
        ("predict m -json", "did you mean --json?"),
        ("predict m --json=yes", "takes no value"),
        ("predict m --folds 3", "cv, audit"),
        ("inspect m -o out.txt", "> FILE"),
        ("predict m --min-df 2", "train a new one"),
        ("train a -o m --vocabulary a --vocabulary b", "twice"),
        ("train a -o m --method best", "--method must be"),
        ("predict m --text a --text b", "twice"),
        ("predict m a --text b", "not both"),
        ("predict m --top 0", "above 0"),
        ("predict m --top -1", "above 0"),
        ("predict m --threads 99999999999999999999", "whole number"),
        ("predict m --min-confidence 95", "0.95"),
        ("predict m --precision nan", "from 0 to 1"),
        ("predict m --annotate --json", "do not go together"),
        ("predict", "needs a MODEL"),
        ("test m", "needs an INPUT"),
        ("inspect m n", "one MODEL"),
        ("train a", "needs -o"),
        ("train a -o m --alpha 2", "--method multinomial"),
        ("train a -o m --method multinomial --alpha 0", "above 0"),
        ("train a -o m --method complement --unseen smooth", "multinomial"),
        ("train a -o m --format nonsense", "csv"),
        ("cv a --folds 1", "from 2"),
        ("vectorize a --weight idf", "tfidf"),
    ],
)
def test_wrong_usage(bagwise, line, advice):
    assert advice in bagwise.refused(*line.split(), status=2)
    assert bagwise.files() == []


def test_likely_slips_get_their_own_cure(bagwise, things):
    model, table = bagwise.textbook(things), bagwise.table(things)
    assert "--text" in bagwise.refused("predict", model, "my card never arrived")
    assert "--text" not in bagwise.refused("predict", model, "new tickets.csv")
    assert "model.bw, comes first" in bagwise.refused("test", table, model, status=2)
    assert "english" in bagwise.refused("train", table, "-o", "m.bw", "--stop-words", "french")
    empty = bagwise.write("empty.txt", "")
    assert "--the" not in bagwise.refused("vectorize", table, "--vocabulary", empty, status=2)
    blank = bagwise.table([("a", ""), ("b", "")], "blank.tsv")
    assert "blank.tsv" in bagwise.refused("vectorize", blank)
    assert "no terms" in bagwise.log("train", table, "-o", "m.bw", "--min-df", 9)


def test_a_missing_value_or_command(bagwise):
    for line, advice in ("predict m --top", b"needs a value"), ("", b"Commands:"):
        done = bagwise.attempt(*line.split())
        assert (done.returncode, done.stdout) == (2, b"") and advice in done.stderr


def test_options_go_anywhere_and_two_dashes_end_them(bagwise, things):
    bagwise.run("train", "--method=multinomial", "-qom.bw", "--", bagwise.jsonl(things, "--top"))
    assert bagwise.run("predict", "--text", "--saw", "m.bw") == "tool\t0.6667\n"


def test_version(bagwise):
    assert re.match(r"bagwise \d+\.\d+\.\d+", bagwise.run("--version"))


def test_each_help_has_examples_that_parse(bagwise):
    assert commands(bagwise)[:2] == ["train", "predict"] and "export" in commands(bagwise)
    for command in commands(bagwise):
        text = bagwise.run(command, "--help")
        assert text == bagwise.run("help", command)
        assert max(map(len, text.splitlines())) <= 80
        examples = re.findall(rf"^  bagwise ({command} [^<>\n]*)", text, re.M)
        assert examples
        for example in examples:
            assert "No such file" in bagwise.refused(*shlex.split(example))


@pytest.mark.parametrize("page", ["reference", "man"])
def test_the_manual_names_every_command_and_option(bagwise, page):
    if page == "man":
        manual = re.sub(r"\\f[BIR]|\\", "", bagwise.run("help", "man"))
    else:
        manual = (ROOT / "docs" / "reference.md").read_text()
    helps = "".join(bagwise.run(command, "--help") for command in commands(bagwise))
    option = r"(?<![\w-])--[a-z][a-z-]+"
    assert {*re.findall(option, manual)} - {"--unlabeled"} == {
        *re.findall(option, helps),
        "--version",
    }
    assert all(re.search(rf"(`|bagwise ){command}\b", manual) for command in commands(bagwise))


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        (["e"], ["explain", "export"]),
        (["predict", "--m"], ["--min-confidence"]),
        (["train", "--method", "b"], ["bernoulli"]),
        (["train", "--method", "=", "c"], ["complement"]),
        (["vectorize", "--weight", "t"], ["tf", "tfidf"]),
        (["train", "tick"], []),
    ],
)
def test_bash_completion(bagwise, typed, offered):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _bagwise "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    completions = bagwise.folder / bagwise.write("bagwise.bash", bagwise.run("help", "bash"))
    command = ["bash", "-c", script, completions, bagwise.program, *typed]
    assert subprocess.check_output(command, text=True).split() == offered
