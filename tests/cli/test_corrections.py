"""learn --correct, and a mail folder that is learnt every night."""

import pytest


def held(bagwise, model):
    classes = bagwise.record("inspect", model)["classes"]
    return {label: each["documents"] for label, each in classes.items()}


@pytest.fixture
def mail(bagwise):
    for label, words in ("ham", "lunch agenda minutes"), ("spam", "pills lottery"):
        for word in words.split():
            message = f"From: a@example.org\nSubject: {word}\n\nAll about the {word}.\n"
            bagwise.write(f"mail/{label}/{word}.eml", message)
    bagwise.run("train", "mail", "-o", "mail.bw")
    return bagwise.folder / "mail"


def test_correcting_gives_the_model_that_training_would(bagwise, things):
    model = bagwise.train([*things, ("tool", "cherry")])
    lessons = [("fruit", "cherry"), things[0], ("tool", "chisel")]
    summary = bagwise.log("learn", model, "--correct", bagwise.table(lessons))
    assert "1 new, 1 moved and 1 already known" in summary
    fresh = bagwise.train([*things, lessons[0]], name="fresh.bw")
    bagwise.run("learn", fresh, "--correct", bagwise.table(lessons[2:]))
    assert bagwise.read(model) == bagwise.read(fresh)


def test_the_last_correction_stands_on_any_number_of_threads(bagwise, things, topics):
    filler = topics(15_000)
    table = bagwise.table([("fruit", "cherry"), *filler, ("tool", "cherry"), *filler[:5000]])
    fresh = bagwise.textbook(things, name="fresh.bw")
    bagwise.run("learn", fresh, bagwise.jsonl([("tool", "cherry"), *filler]), "--correct")
    for threads in 1, 4:
        model = bagwise.textbook(things, "--replace")
        bagwise.run("learn", model, table, "--correct", "--threads", threads, "--header-rows", 1)
        assert bagwise.read(model) == bagwise.read(fresh)


def test_mail_is_learnt_once_unless_asked_again(bagwise, mail):
    written = (bagwise.folder / "mail.bw").stat().st_mtime_ns
    assert "0 new, 0 moved and 5 already known" in bagwise.log("learn", "mail.bw", "mail")
    assert (bagwise.folder / "mail.bw").stat().st_mtime_ns == written
    (mail / "ham/lunch.eml").rename(mail / "spam/lunch.eml")
    bagwise.run("learn", "mail.bw", "mail")
    assert held(bagwise, "mail.bw") == {"ham": 2, "spam": 3}
    bagwise.run("learn", "mail.bw", "mail", "--again")
    assert held(bagwise, "mail.bw") == {"ham": 4, "spam": 6}


def test_a_message_in_two_folders_is_moved_only_once(bagwise, mail):
    bagwise.write("mail/spam/lunch.eml", (mail / "ham/lunch.eml").read_text())
    assert "0 new, 1 moved and 5 already known" in bagwise.log("learn", "mail.bw", "mail")
    summary = bagwise.log("learn", "mail.bw", "mail")
    assert "0 new, 0 moved and 6 already known" in summary and "Nothing to learn" in summary


def test_training_again_erases_no_correction_unless_told_to(bagwise, things):
    model, source = bagwise.train(things), bagwise.table(things)
    bagwise.run("learn", model, "--correct", "--label", "rock", "--text", "granite")
    before = bagwise.read(model)
    for rows in things, [*things, ("tool", "granite")]:
        message = bagwise.refused("train", bagwise.jsonl(rows), "-o", model)
        assert "1 correction that" in message and "--replace" in message
    assert bagwise.read(model) == before
    bagwise.train([*things, ("Rock", "Granite")])
    bagwise.run("learn", model, "--correct", "--label", "metal", "--text", "zinc")
    bagwise.run("train", source, "-o", model, "--replace")
    assert held(bagwise, model) == {"fruit": 1, "tool": 1}


def test_a_mail_folder_holds_no_corrections_but_one_message_is_one(bagwise, mail):
    message = "From: a@example.org\nSubject: prize\n\nAll about the prize.\n"
    bagwise.write("more/prize.eml", message)
    bagwise.run("learn", "mail.bw", "more", "--label", "spam", "--correct")
    bagwise.run("train", "mail", "-o", "mail.bw")
    bagwise.run("learn", "mail.bw", "more/prize.eml", "--label", "spam", "--correct")
    assert "1 correction" in bagwise.refused("train", "mail", "-o", "mail.bw")


def test_corrections_can_join_a_model_that_has_only_keywords(bagwise):
    keywords = bagwise.write("words.csv", "label,keyword\nfruit,apple\ntool,saw\n")
    record = bagwise.jsonl([("tool", "chisel")])
    bagwise.run("train", "--keywords", keywords, "--corrections", record, "-o", "model.bw")
    assert held(bagwise, "model.bw") == {"fruit": 0, "tool": 1}


def test_unlabelled_text_can_be_forgotten(bagwise, things):
    secret = bagwise.write("secret.txt", "my password is xyzzyplugh\n")
    model = bagwise.train(things, "--unlabelled", secret)
    bagwise.run("forget", model, "--unlabelled", secret)
    assert bagwise.read(model) == bagwise.read(bagwise.train(things, name="fresh.bw"))


def test_classes_are_renamed_merged_and_retired(bagwise, things):
    model = bagwise.train([*things, ("berry", "cherry"), ("rock", "granite")])
    assert "Renamed tool to kit" in bagwise.log("relabel", model, "--from", "tool", "--to", "kit")
    assert "Merged" in bagwise.log("relabel", model, "--from", "Berry", "--to", "FRUIT")
    assert "Retired rock" in bagwise.log("relabel", model, "--retire", "rock")
    assert held(bagwise, model) == {"fruit": 2, "kit": 1} and b"granite" not in bagwise.read(model)
    assert "no class" in bagwise.refused("relabel", model, "--retire", "rock")
    assert 'such as "kit"' in bagwise.refused("relabel", model, "--retire", "kits")
    for options in [], ["--to", "a"], ["--retire", "kit", "--to", "a"], ["--retire", "a"] * 2:
        bagwise.refused("relabel", model, *options, status=2)


def test_other_documents_count_each_time_even_beside_mail(bagwise, mail):
    bagwise.write("mail/ham/m.txt", "A note to self.")
    for _ in range(2):
        bagwise.run("learn", "mail.bw", "mail")
    assert held(bagwise, "mail.bw") == {"ham": 5, "spam": 2}


def test_a_nightly_job_never_leaves_one_class(bagwise, mail):
    before = bagwise.read("mail.bw")
    assert "--correct" in bagwise.refused("learn", "mail.bw", "--label", "ham", "mail/spam")
    for message in (mail / "spam").iterdir():
        message.unlink()
    bagwise.run("learn", "mail.bw", "mail")
    assert "Nothing to learn" in bagwise.log("learn", "mail.bw", "--label", "spam", "mail/spam")
    assert bagwise.read("mail.bw") == before


def test_the_deleted_copy_of_a_moved_message_does_not_keep_its_label(bagwise, mail):
    message = (mail / "spam/pills.eml").read_text()
    (mail / "spam/pills.eml").unlink()
    bagwise.write("mail/spam/1700000000.M1.Tom:2,ST", message)
    bagwise.write("mail/ham/1700000001.M2.Tom:2,S", message)
    assert "0 new, 1 moved" in bagwise.log("learn", "mail.bw", "mail")
    assert held(bagwise, "mail.bw") == {"ham": 4, "spam": 1}


def test_nothing_to_learn_is_no_error_but_missing_labels_are(bagwise, things):
    model = bagwise.train(things)
    for content in "", "label,text\n":
        assert "Nothing to learn" in bagwise.log("learn", model, bagwise.write("a.csv", content))
    assert "label" in bagwise.refused("learn", model, bagwise.write("a.csv", "label,text\n,saw\n"))


def test_a_model_that_cannot_forget_still_learns_mail(bagwise, mail):
    bagwise.run("train", "mail", "-o", "lean.bw", "--no-forget")
    assert "counts twice" in bagwise.log("learn", "lean.bw", "mail")
    assert held(bagwise, "lean.bw") == {"ham": 6, "spam": 4}
    assert "forget" in bagwise.refused("learn", "lean.bw", "mail", "--correct")
