"""Messages, mailboxes and the mail filter."""

import mailbox
import re
import shutil
import subprocess
from email.message import EmailMessage
from pathlib import Path

import pytest


def message(subject, body, **content):
    mail = EmailMessage()
    mail["From"] = "ann@example.org"
    mail["Subject"] = subject
    mail.set_content(body, **content)
    return mail


SPAM = message("Free prize", "Claim your free prize")
HAM = message("Lunch", "Lunch today?\nFrom noon, I think")


def terms(bagwise, *args):
    return [(r["label"], r["terms"]) for r in bagwise.records("vectorize", *args)]


@pytest.fixture
def model(bagwise):
    return bagwise.textbook([("spam", "claim free prize"), ("ham", "lunch today noon")])


def test_mime_is_decoded_and_verdicts_are_left_out(bagwise):
    mail = message("Grüße", "привет", charset="koi8-r", cte="base64")
    mail.add_alternative("<p>caf&eacute;<style>hidden</style>", subtype="html")
    mail.add_attachment(b"payload", maintype="application", subtype="octet-stream")
    mail["X-Spam-Status"] = mail["X-Bogosity"] = mail["X-Bagwise"] = "verdict"
    ((_, found),) = terms(bagwise, bagwise.write("a.eml", bytes(mail)))
    assert {"grüsse", "привет", "café"} <= found.keys()
    assert not {"hidden", "payload", "verdict"} & found.keys()


def test_every_kind_of_mailbox_gives_the_same_documents(bagwise):
    for label, mail in ("ham", HAM), ("spam", SPAM):
        raw = bytes(mail)
        bagwise.write(f"files/{label}/1.eml", raw)
        bagwise.write(f"apple/{label}/1.emlx", b"%-10d\n%s<plist>flags</plist>" % (len(raw), raw))
        bagwise.write(f"boxes/{label}/Inbox", b"From - Mon Mar  4 10:00:00 2024\n" + raw + b"\n")
        bagwise.write(f"boxes/{label}/Inbox.msf", "// <!-- <mdb:mork:z v=1.4/> -->")
        (bagwise.folder / "maildirs").mkdir(exist_ok=True)
        mailbox.Maildir(bagwise.folder / "maildirs" / label).add(raw)
        bagwise.write(f"maildirs/{label}/dovecot-uidlist", "3 V1 N2")
        bagwise.write(f"maildirs/{label}/tmp/1709546400.M1.host", "Subject: half deliv")
    shutil.make_archive(bagwise.folder / "maildirs", "tar", bagwise.folder, "maildirs")
    wanted = terms(bagwise, "files")
    assert [label for label, _ in wanted] == ["ham", "spam"] and "noon" in wanted[0][1]
    for name in "apple", "boxes", "maildirs", "maildirs.tar":
        assert terms(bagwise, name) == wanted, name


def test_an_mbox_comes_back_with_a_verdict_in_each_message(bagwise, model):
    content = b"".join(b"From a Mon Mar  4 10:00:00 2024\n%s\n" % bytes(m) for m in (HAM, SPAM))
    output = bagwise.run("predict", model, bagwise.write("a.mbox", content), "--annotate")
    assert re.findall(r"^X-Bagwise: (\w+);", output, re.M) == ["ham", "spam"]
    assert re.sub(r"(?m)^X-Bagwise: .*\n", "", output).encode() == content


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_the_filter_replaces_a_forged_verdict_and_keeps_all_else(bagwise, model, end):
    head, body = b"Subject: caf\xe9" + end, end + b"free prize \xff\0" + end + b"X-Bagwise: x"
    forged = head + b"x-bagwise: ham" + end + b" lunch today noon" + end + body
    output = bagwise.succeed("predict", model, "--format", "mail", "--annotate", stdin=forged)
    verdict = rb"X-Bagwise: spam; confidence=0\.\d{4}" + end
    assert re.fullmatch(re.escape(head) + verdict + re.escape(body), output.stdout)


def test_a_message_can_be_forgotten_after_it_was_filtered_and_read(bagwise, model):
    bagwise.run("learn", model, "--label", "spam", bagwise.write("a.eml", bytes(SPAM)))
    filtered = bagwise.run("predict", model, "a.eml", "--annotate")
    bagwise.run("forget", model, "--label", "spam", "-", stdin="Status: RO\n" + filtered)
    assert bagwise.record("inspect", model)["documents"] == 2


@pytest.mark.skipif(not shutil.which("procmail"), reason="needs procmail")
def test_the_manuals_procmail_recipe(bagwise, model):
    manual = (Path(__file__).parents[2] / "docs" / "input.md").read_text()
    (recipe,) = re.findall(r"```procmail\n(.*?)```", manual, re.S)
    shutil.copy(bagwise.folder / model, bagwise.folder / "mail.bw")
    settings = f"HOME={bagwise.folder}\nDEFAULT=inbox\nPATH={bagwise.program.parent}\n"
    bagwise.write("rc", settings + recipe)
    (bagwise.folder / "Maildir").mkdir()
    for mail in SPAM, HAM:
        subprocess.run(["procmail", "-m", "rc"], input=bytes(mail), cwd=bagwise.folder, check=True)
    (junk,) = (bagwise.folder / "Maildir" / ".Junk" / "new").iterdir()
    assert b"Free prize" in junk.read_bytes()
    assert b"X-Bagwise: ham" in bagwise.read("inbox")
