"""Corrections, and a model that is replaced under the server."""

import contextlib
import ctypes
import ctypes.util
import fcntl
import http.client
import itertools
import random
import shutil
import signal
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest


@contextlib.contextmanager
def locked(model):
    """Holds the lock that `learn` takes."""
    with model.open("r+b") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        yield


def documents(*rows):
    return {"documents": [{"label": label, "text": text} for label, text in rows]}


def test_changes_give_the_model_that_training_would(bagwise, things):
    model = bagwise.train([*things, ("tool", "cherry")])
    server = bagwise.serve(model, "--allow-changes")
    assert [server.learn("cherry", "fruit") for _ in range(2)] == [5, 5]
    assert server.label("cherry") == "fruit"
    both = {"documents": [{"text": "nutcracker", "labels": ["tool", "fruit"]}]}
    assert server.ask("/learn", both) == {"documents": 6}
    assert server.ask("/forget", documents(things[1])) == {"documents": 5}
    assert server.ask("/learn", documents()) == {"documents": 5}
    fresh = bagwise.train([things[0], *things[2:], ("fruit", "cherry")], name="fresh.bw")
    bagwise.run("learn", fresh, "--correct", bagwise.jsonl([(["fruit", "tool"], "nutcracker")]))
    assert model.read_bytes() == fresh.read_bytes()


def test_a_new_class_is_named_in_the_reply(bagwise, things):
    server = bagwise.serve(bagwise.train(things), "--allow-changes")
    lessons = documents(("FRUIT", "fig"), ("tol", "awl"), ("Tol", "axe"))
    assert server.ask("/learn", lessons) == {"documents": 7, "new_classes": ["tol"]}
    assert server.ask("/learn", lessons) == {"documents": 7}


def test_classes_change_in_their_turn_among_other_changes(bagwise, things, eventually):
    model = bagwise.train([*things, ("rock", "granite")])
    server = bagwise.serve(model, "--allow-changes")
    requests = [
        ("/learn", documents(("tool", "awl"))),
        ("/relabel", {"from": "tool", "to": "kit"}),
        ("/relabel", {"from": "tool", "to": "kit"}),
        ("/learn", documents(("kit", "axe"))),
        ("/relabel", {"retire": "rock"}),
    ]
    with ThreadPoolExecutor(len(requests)) as pool:
        with locked(model):
            replies = []
            for request in requests:
                replies.append(pool.submit(server.fetch, *request))
                eventually(lambda: server.metrics()["bagwise_changes_waiting"] == len(replies))
        assert [reply.result().status for reply in replies] == [200, 200, 409, 200, 200]
    assert replies[3].result().data == b'{"documents":6}'
    assert bagwise.held(model) == {"fruit": 2, "kit": 4} and server.label("awl") == "kit"
    for body in {}, {"from": "kit"}, {"retire": "kit", "to": "tool"}:
        server.refused(400, "/relabel", body)


@pytest.mark.parametrize("training", [[], ["--tags"]])
def test_the_record_of_corrections_trains_the_same_model(bagwise, things, training):
    model, record = bagwise.train(things, *training), bagwise.path / "record.jsonl"
    server = bagwise.serve(model, "--allow-changes", "--corrections", record)
    server.learn("plum", "tool")
    server.learn('a "rough"\nstone', "fruit")
    record.write_bytes(record.read_bytes().rstrip())  # as an editor may save it
    server.learn('a "rough"\nstone', "rock")
    labels = [] if training else ["rock", "tool"]
    server.ask("/learn", {"documents": [{"text": "flint", "labels": labels}]})
    server.refused(409, "/learn", documents(("rock", "slate"), (" ", "no label")))
    assert len(record.read_text().splitlines()) == 4 and record.stat().st_mode & 0o077 == 0
    served = model.read_bytes()
    assert bagwise.train(things, *training, "--corrections", record).read_bytes() == served
    bagwise.run("train", record, "rows.jsonl", "-o", model, *training)
    assert model.read_bytes() == served


def test_a_correction_that_cannot_be_recorded_is_not_made(bagwise, things):
    model, record = bagwise.train(things), bagwise.path / "record.jsonl"
    server = bagwise.serve(model, "--allow-changes", "--corrections", record)
    before = model.read_bytes()
    record.unlink()
    record.mkdir()
    assert "cannot record" in server.refused(503, "/learn", documents(("rock", "granite")))
    assert model.read_bytes() == before and server.label("granite") is None
    record.rmdir()
    assert server.learn("granite", "rock") == 5 and "granite" in record.read_text()


def test_a_model_that_is_mounted_by_itself_is_refused_at_the_start(bagwise, things):
    model = bagwise.train(things)
    mounted = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" "$0" && exec "$@"', model]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"]).returncode:
        pytest.skip("this user cannot mount a file")
    command = [bagwise.program, "serve", model, "--allow-changes", "--port", "0"]
    done = subprocess.run([*mounted, *command], capture_output=True, text=True, timeout=120)
    assert done.returncode == 1 and "mount the folder" in done.stderr


def test_a_refused_change_changes_nothing(bagwise, things):
    model = bagwise.train(things)
    before = model.read_bytes()
    assert "allow-changes" in bagwise.serve(model).refused(403, "/learn", documents(("a", "b")))
    server = bagwise.serve(model, "--allow-changes")
    assert "documents[1]" in server.refused(409, "/learn", documents(("a", "b"), (" ", "c")))
    assert "documents[1]" in server.refused(409, "/forget", documents(things[0], ("tool", "c")))
    assert "not both" in server.refused(400, "/learn", {"documents": [{"text": "a"}]})
    server.refused(409, "/forget", documents(*things))
    assert model.read_bytes() == before and server.label("apple") == "fruit"


def test_waiting_changes_share_a_rewrite_but_not_a_failure(bagwise, things, eventually):
    model = bagwise.train(things)
    server = bagwise.serve(model, "--allow-changes")
    requests = [("/learn", documents(("rock", f"stone {i}"))) for i in range(12)]
    requests[3] = ("/learn", documents(("rock", "slate"), ("", "no label")))
    requests[7] = ("/forget", documents(("tool", "never learnt")))
    with ThreadPoolExecutor(len(requests)) as pool:
        with locked(model):
            replies = [pool.submit(server.fetch, *request) for request in requests]
            eventually(lambda: server.metrics()["bagwise_changes_waiting"] == len(requests))
            assert server.label("apple") == "fruit"
            assert not any(reply.done() for reply in replies)
        statuses = [reply.result().status for reply in replies]
    assert statuses == [409 if i in (3, 7) else 200 for i in range(12)]
    assert bagwise.held(model)["rock"] == 10
    assert server.metrics()["bagwise_model_rewrites_total"] == 1


def test_servers_and_the_command_lose_none_of_each_others_work(bagwise, things):
    model = bagwise.train(things)
    servers = [bagwise.serve(model, "--allow-changes") for _ in range(2)]

    def change(i):
        if i % 3 == 2:
            bagwise.run("learn", model, "--label", "rock", "--text", f"stone{i}")
        else:
            servers[i % 3].learn(f"stone{i}", "rock")
            assert servers[i % 3].ask("/predict", {"texts": [f"stone{i}"]})["answers"][0]["known"]

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(change, range(45)))
    assert bagwise.held(model)["rock"] == 45


def test_being_killed_loses_no_acknowledged_correction(bagwise, topics):
    model = bagwise.train(topics[:200])
    rng, numbers, acknowledged = random.Random(1), itertools.count(), []

    def stream(server):
        with contextlib.suppress(OSError, http.client.HTTPException):
            while True:
                text = f"stone{next(numbers)}"
                server.learn(text, "rock")
                acknowledged.append(("rock", text))

    for _ in range(12):
        server = bagwise.serve(model, "--allow-changes")
        with ThreadPoolExecutor(4) as pool:
            streams = [pool.submit(stream, server) for _ in range(4)]
            goal = len(acknowledged) + 2
            while len(acknowledged) < goal and not streams[0].done():
                time.sleep(0.001)
            time.sleep(rng.uniform(0, 0.1))
            server.kill()
            for each in streams:
                each.result()
    assert len(acknowledged) >= 24
    # This fails unless the model holds every one.
    bagwise.run("forget", model, bagwise.jsonl(acknowledged, "acknowledged.jsonl"))


def test_sigterm_finishes_the_requests_in_hand(bagwise, things, eventually):
    model = bagwise.train(things)
    server = bagwise.serve(model, "--allow-changes")

    def refuses_connections():
        try:
            server.socket().close()
        except ConnectionError:
            return True

    with ThreadPoolExecutor(1) as pool, server.connect() as partial, server.connect() as idle:
        idle.request("GET", "/health")
        idle.getresponse().read()
        with locked(model):
            waiting = pool.submit(server.learn, "granite", "rock")
            body = b'{"texts": ["apple"]}'
            headers = {"Content-Type": "application/json", "Content-Length": len(body)}
            eventually(lambda: server.metrics()["bagwise_changes_waiting"] == 1)
            partial.request("POST", "/predict", None, {**headers, "Expect": "100-continue"})
            assert partial.sock.recv(99) == b"HTTP/1.1 100 Continue\r\n\r\n"
            server.process.send_signal(signal.SIGTERM)
            eventually(refuses_connections)
            partial.send(body)
            reply = partial.getresponse()
            assert b"fruit" in reply.read() and reply.headers["Connection"] == "close"
        assert waiting.result() == 5
        assert server.process.wait(10) == 0  # sooner than the idle client would time out
    assert bagwise.held(model)["rock"] == 1


def with_an_unknown_expert(model):
    """It opens, as a later release's model might, but it cannot score."""
    section = struct.pack("<Q8sQ8x", 2 << 8 | 8, b"Expert7", 1)
    weight = struct.pack("<Qd8x", 1 << 8 | 8, 1.0)
    columns = model[32:] + section + weight
    checked = model[16:24] + struct.pack("<Q", 32 + len(columns)) + columns
    xxh3 = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits
    xxh3.restype = ctypes.c_uint64
    return model[:8] + struct.pack("<Q", xxh3(checked, ctypes.c_size_t(len(checked)))) + checked


@pytest.mark.parametrize("damage", ["garbage", "cut", "flipped", "newer", "gone"])
def test_a_new_model_is_taken_up_and_a_damaged_one_is_not(bagwise, things, eventually, damage):
    model = bagwise.train(things)
    server = bagwise.serve(model, "--allow-changes")
    bagwise.run("learn", model, "--label", "rock", "--text", "granite")
    eventually(lambda: server.label("granite") == "rock")

    good = bagwise.train([*things, ("metal", "zinc")], name="other.bw").read_bytes()
    middle = len(good) // 2
    bad = {
        "garbage": b"not a model",
        "cut": good[:middle],
        "flipped": good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1 :],
        "newer": with_an_unknown_expert(good),
    }.get(damage)
    model.write_bytes(bad) if bad else model.unlink()
    eventually(lambda: server.metrics()["bagwise_model_stale"])
    assert server.label("granite") == "rock"
    server.refused(503, "/learn", documents(("rock", "slate")))
    assert model.read_bytes() == bad if bad else not model.exists()

    model.write_bytes(good)  # in place, as cp does
    eventually(lambda: server.label("zinc") == "metal")
    eventually(lambda: not server.metrics()["bagwise_model_stale"])
    assert "Kept the old model" in server.log()
    assert damage != "newer" or "an expert that this release lacks" in server.log()


def test_a_model_with_one_class_does_not_take_over(bagwise, things, eventually):
    model = bagwise.train(things)
    server = bagwise.serve(model)
    bagwise.train(things[:1], name="one.bw").replace(model)
    eventually(lambda: "only one class" in server.log())
    assert server.label("saw") == "tool"


def test_a_model_that_cannot_serve_is_refused_at_the_start(bagwise, things):
    bagwise.run("export", bagwise.train(things), "-o", "small.bw", "--min-df", 1)
    bagwise.train(things[:1], name="one.bw")
    for args, words in [
        (["missing.bw"], "missing.bw: "),
        (["one.bw"], "only one class"),
        (["model.bw", "--allow-changes", "--corrections", "one.bw"], "not JSON Lines"),
        (["small.bw", "--allow-changes"], "leave out --allow-changes"),
    ]:
        done = bagwise.attempt("serve", *args, "--port", 0)
        assert (done.returncode, done.stdout) == (1, "") and words in done.stderr
    growing = bagwise.serve("one.bw", "--allow-changes")
    growing.refused(409, "/predict", {"texts": ["apple"]})
    growing.learn("hammer", "tool")
    assert growing.label("apple") == "fruit"
