"""Filtering, shards, compressed output and Parquet."""

import bz2
import datetime
import decimal
import gzip
import io
import json
import lzma
import os
import re
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

TEXTS = "a ripe apple", "a sharp saw", "a small cat"
KEEP = "--annotate", "--keep", "fruit"


@pytest.fixture(autouse=True)
def python_with_pyarrow(monkeypatch):
    monkeypatch.setenv("BAGWISE_PYTHON", sys.executable)


@pytest.fixture
def model(bagwise):
    return bagwise.textbook(zip(("fruit", "tool", "pet, small"), TEXTS, strict=True))


def rows(count):
    return [{"id": i, "text": TEXTS[i % 3]} for i in range(count)]


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def ids(content):
    return [json.loads(line)["id"] for line in content.splitlines()]


def unzstd(content):
    return pa.CompressedInputStream(pa.BufferReader(content), "zstd").read()


PACKINGS = {
    "gz": (gzip.compress, gzip.decompress),
    "bz2": (bz2.compress, bz2.decompress),
    "xz": (lambda content: lzma.compress(content, preset=0), lzma.decompress),
    "zst": (lambda content: pa.compress(content, "zstd", asbytes=True), unzstd),
}


@pytest.mark.parametrize("ending", PACKINGS)
def test_shards_keep_their_names_and_compression(bagwise, model, ending):
    pack, unpack = PACKINGS[ending]
    shards = {f"a.jsonl.{ending}": rows(20_000), f"deep/b.jsonl.{ending}": rows(3)[1:]}
    for name, records in shards.items():
        bagwise.write(f"in/{name}", pack(as_lines(records)))
    assert "Kept 6,667 of 20,002" in bagwise.log("predict", model, "in", *KEEP, "-o", "out/")
    kept = [ids(unpack(bagwise.read(f"out/{name}"))) for name in shards]
    assert kept == [list(range(0, 20_000, 3)), []]
    assert len(bagwise.records("predict", model, "out")) == 6_667


def test_a_shard_is_whole_or_absent(bagwise, model):
    bagwise.write("in/a.jsonl", as_lines(rows(3)))
    bagwise.write("in/b.jsonl", as_lines(rows(20_000)) + b"{broken\n" + as_lines(rows(1)))
    assert "b.jsonl, line 20001" in bagwise.refused("predict", model, "in", *KEEP, "-o", "out/")
    assert os.listdir(bagwise.folder / "out") == ["a.jsonl"]
    bagwise.run("predict", model, "in", *KEEP, "--skip-bad", "-o", "out")
    assert ids(bagwise.read("out/b.jsonl"))[-2:] == [19_998, 0]


def test_no_shard_takes_the_place_of_another(bagwise, model):
    for name in "in/a.jsonl", "other/a.jsonl", "nested/deep/a.jsonl", "out/deep/a.jsonl":
        bagwise.write(name, as_lines(rows(3)))
    for cause, arguments in (
        ("both become", ("in", "other/a.jsonl", "--annotate", "-o", "out/")),
        ("among the input", ("in", "--annotate", "-o", "in/out/")),
        ("among the input", ("nested", "out/deep/a.jsonl", "--annotate", "-o", "out/")),
        ("has no name", ("-", "--annotate", "-o", "out/")),
        ("would be lost", ("in", *KEEP, "-o", "in")),
        ("--annotate", ("in", "-o", "out/")),
    ):
        assert cause in bagwise.refused("predict", model, *arguments, status=2)
    bagwise.run("predict", model, "in", "--annotate", "-o", "in")
    assert bagwise.read("in/a.jsonl").count(b"predicted") == 3


def test_shards_may_lie_in_a_hidden_folder_beside_their_writers_files(bagwise, model):
    bagwise.write(".cache/in/a.jsonl", as_lines(rows(3)))
    for name in ".a.jsonl.crc", "_SUCCESS", "_common_metadata":
        bagwise.write(f".cache/in/{name}", "x")
    assert "3 hidden" in bagwise.log("predict", model, ".cache/in")
    bagwise.run("predict", model, ".cache/in", *KEEP, "-o", "out/")
    assert os.listdir(bagwise.folder / "out") == ["a.jsonl"]


def test_keep_takes_a_list_of_labels(bagwise, model):
    source = bagwise.write("a.json", json.dumps(rows(30_000)[1:]))
    kept = bagwise.run("predict", model, source, "--annotate", "--keep", "pet, small,Fruit")
    assert [row["id"] for row in json.loads(kept)] == [i for i in range(1, 30_000) if i % 3 != 1]
    message = bagwise.refused("predict", model, source, "--annotate", "--keep", "fruit,x", status=2)
    assert 'no label "x"' in message
    message = bagwise.refused("predict", model, source, "--annotate", "--keep", "fru", status=2)
    assert 'did you mean "fruit"?' in message
    assert "--annotate" in bagwise.refused("predict", model, source, "--keep", "fruit", status=2)


def test_two_models_annotate_one_file(bagwise, model):
    source = bagwise.write("a.csv", "id,text\n1,a ripe apple\n")
    for options in ("--as", "kind"), ("--as", "a, b", "--top", 2):
        bagwise.run("predict", model, source, "--annotate", *options, "-o", source)
    header = bagwise.read(source).decode().splitlines()[0]
    assert (
        header
        == 'id,text,kind,kind_confidence,"a, b","a, b_confidence","a, b_2","a, b_confidence_2"'
    )


def test_mail_is_filtered_and_gets_a_header_for_each_name(bagwise, model):
    messages = (f"From a Mon Mar 4 10:00:00 2024\nX-Bagwise: old\n\n{text}\n\n" for text in TEXTS)
    source = bagwise.write("a.mbox", "".join(messages))
    kept = bagwise.run("predict", model, source, *KEEP, "--as", "Kind")
    assert kept.count("From a") == 1 and "X-Bagwise: old\nX-Bagwise-Kind: fruit;" in kept
    ranked = bagwise.run("predict", model, source, *KEEP, "--as", "junk", "--top", 2)
    header = "X-Bagwise-junk: fruit; confidence=P; predicted_2=pet, small; confidence_2=P\n"
    assert header in re.sub(r"[01]\.\d{4}", "P", ranked)
    assert "--as" in bagwise.refused("predict", model, source, *KEEP, "--as", "a: b", status=2)


def typed_table(count):
    def column(values, kind=None):
        return pa.array([values[i % len(values)] for i in range(count)], kind)

    return pa.table(
        {
            "id": pa.array(range(2**63, 2**63 + count), pa.uint64()),
            "text": column([f'"{TEXTS[0]}"\n\0', TEXTS[1], None], pa.large_string()),
            "label": column(["x", "y"]).dictionary_encode(),
            "when": column([1, None], pa.timestamp("ns", "UTC")),
            "day": column([datetime.date(2024, 3, 1)]),
            "price": column([decimal.Decimal("1.10")]),
            "score": column([0.5, float("inf")], pa.float32()),
            "picture": column([b"\xff\0"]),
            "vector": column([[0.5, 1.5]], pa.list_(pa.float32(), 2)),
            "meta": column([{"lang": "en", "sizes": [1, 2]}]),
            "pairs": column([[("k", 1)]], pa.map_(pa.string(), pa.int8())),
        },
        metadata={"origin": "tests"},
    )


@pytest.mark.parametrize("options", [("--annotate",), KEEP])
def test_parquet_keeps_every_column_and_its_type(bagwise, model, options):
    source = bagwise.folder / "a.parquet"
    pq.write_table(typed_table(6_000), source, row_group_size=2_500, compression="zstd")
    log = bagwise.log(
        "predict", model, source, *options, "--min-confidence", 0.4, "-o", "b.parquet"
    )
    assert '(Parquet, text in "text")' in log
    before, after = pq.read_table(source), pq.read_table(bagwise.folder / "b.parquet")
    step = 3 if "--keep" in options else 1
    assert after.drop(["predicted", "confidence"]).equals(before[::step], check_metadata=True)
    assert after["predicted"].to_pylist() == (["fruit", "tool", None] * 2_000)[::step]
    assert after["confidence"].type == pa.float64()
    written = pq.read_metadata(bagwise.folder / "b.parquet")
    assert (written.num_row_groups, written.row_group(0).column(0).compression) == (3, "ZSTD")


def test_parquet_shards_train_a_tagger_and_get_its_tags(bagwise):
    table = pa.table({"text": TEXTS * 5, "tags": [["a", "b"], ["b"], []] * 5})
    (bagwise.folder / "in").mkdir()
    for name, part in ("0.parquet", table), ("1.snappy.parquet", table[:0]):
        pq.write_table(part, bagwise.folder / "in" / name)
    bagwise.run("train", "in", "--tags", "-o", "m.bw")
    bagwise.run("predict", "m.bw", "in", "--annotate", "-o", "out/")
    found = pq.read_table(bagwise.folder / "out")
    assert list(map(sorted, found["predicted"].to_pylist())) == table["tags"].to_pylist()


def test_parquet_that_cannot_be_read_says_why(bagwise, model):
    pq.write_table(pa.table({"text": TEXTS}), bagwise.folder / "a.parquet")
    content = bagwise.read("a.parquet")
    assert "as Parquet" in bagwise.refused(
        "predict", model, bagwise.write("b.parquet", content[:-9])
    )
    pq.write_table(pa.table({"text": [b"a saw"]}), bagwise.folder / "c.parquet")
    assert "only bytes" in bagwise.refused("predict", model, "c.parquet", *KEEP)
    assert "piped" in bagwise.refused("predict", model, stdin=content)
    bare = bagwise.folder / bagwise.write("bare", f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    bare.chmod(0o755)
    without = {**os.environ, "BAGWISE_PYTHON": str(bare)}
    assert "pip install 'bagwise[parquet]'" in bagwise.refused(
        "predict", model, "a.parquet", env=without
    )


def test_gzip_members_may_be_cut_anywhere_by_a_read(bagwise, model):
    member = io.BytesIO()
    with gzip.GzipFile("a name.jsonl", "wb", fileobj=member) as packed:
        packed.write(as_lines(rows(1)))
    # Reads are of 64 KiB, so with an odd size their ends fall on every byte of a member.
    content = member.getvalue() + bytes(1 - len(member.getvalue()) % 2)
    source = bagwise.write("a.jsonl.gz", content * 65_536)
    assert bagwise.run("predict", model, source).count("fruit") == 65_536
