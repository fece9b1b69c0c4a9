"""Whole sittings in Chromium. If BAGWISE_SCREENSHOTS names a folder, pictures are left there."""

import csv
import os
import shutil
from pathlib import Path

import pytest

openpyxl = pytest.importorskip("openpyxl")
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
TICKETS = Path(__file__).parents[2] / "examples" / "tickets.csv"
KEYWORDS = {
    "account": "password, login",
    "billing": "charged, invoice",
    "returns": "return, exchange",
    "shipping": "parcel, delivery",
}
MARKUP = "<img src=x onerror=\"document.title='run'\"></script>&amp;"


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not installed, so the page is not tried in a browser")
    expect.set_options(timeout=30000)
    with playwright.sync_playwright() as driver:
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield driver.chromium.launch(executable_path=CHROMIUM, args=arguments)


@pytest.fixture
def page(browser):
    """Fails the test on any error in a script, or anything that the security policy blocks."""
    faults = []
    with browser.new_context(viewport={"width": 1200, "height": 860}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda m: "Failed to load" in m.text or faults.append(m.text))
        yield page
    assert faults == []


def look(page, name):
    """Nothing may spill sideways, on a wide screen or a narrow one."""
    for variant, scheme, width in [
        ("dark", "dark", 1200),
        ("narrow", "light", 375),
        ("light", "light", 1200),
    ]:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 860})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("BAGWISE_SCREENSHOTS"):
            page.screenshot(
                path=f"{folder}/{name}-{variant}.png", full_page=True, animations="disabled"
            )


def press(page, key):
    """Presses a key that moves on to another text, and gives the one that was there."""
    before = page.locator("#text").text_content()
    page.keyboard.press(key)
    expect(page.locator("#text")).not_to_have_text(before)
    return before


def settle(page):
    expect(page.locator("#learning")).to_be_hidden()


def test_from_an_unlabelled_workbook_to_a_labelled_one(bagwise, page):
    with TICKETS.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    truth = {row["message"]: row["team"] for row in rows}
    book = openpyxl.Workbook()
    for row in [("id", "message"), *((int(row["id"]), row["message"]) for row in rows)]:
        book.active.append(row)
    book.create_sheet("notes")["A1"] = "kept"
    book.save(bagwise.path / "tickets.xlsx")
    command = "teach", "tickets.xlsx", "-o", "tickets.bw", "--no-browser"
    server = bagwise.start(*command)

    page.goto(server.url)
    expect(page.locator("h1")).to_have_text("Sort the 200 texts in tickets.xlsx")
    look(page, "setup")
    for name, words in KEYWORDS.items():
        page.keyboard.type(name)
        page.keyboard.press("Tab")
        page.keyboard.type(f"{words}\n")
    page.keyboard.press("Enter")
    expect(page.locator("#choices button")).to_have_count(4)
    look(page, "start")
    page.locator("#choices button").first.dblclick(delay=150)
    expect(page.locator("h1")).to_contain_text("labelled 1 text in")
    press(page, "u")
    expect(page.locator("#undo")).to_be_disabled()

    names, mine, agreed = list(KEYWORDS), set(), 0

    def label_one():
        nonlocal agreed
        settle(page)
        team = truth[page.locator("#text").text_content()]
        if team not in names:  # a category that turns up on the way
            names.append(team)
            page.keyboard.type(f"/{team}")
            key = "Enter"
        elif page.locator("#choices .default bdi").all_text_contents() == [team]:
            key, agreed = "Enter", agreed + 1
        else:
            key = str(names.index(team) + 1)
        mine.add(press(page, key))
        expect(page.locator("#last b")).to_have_text(team)

    for _ in range(24):
        label_one()
    wrong = press(page, "1")
    press(page, "u")
    expect(page.locator("#text")).to_have_text(wrong)
    assert press(page, "s") == wrong

    word = page.locator(".word").first
    word.hover()
    accepted = word.locator("bdi").text_content()
    word.get_by_title("Accept").click()
    expect(word).to_have_class("word accept")
    page.locator("#shares button", has_text="shipping").click()
    look(page, "editor")
    page.get_by_label("Name", exact=True).fill("delivery")
    page.keyboard.press("Enter")
    expect(page.locator("#choices")).to_contain_text("delivery")
    truth = {text: team.replace("shipping", "delivery") for text, team in truth.items()}
    names[names.index("shipping")] = "delivery"

    server.stop()
    expect(page.get_by_role("alert")).to_contain_text("run the same command")
    assert f'"{accepted}"]' in (bagwise.path / "tickets.categories.jsonl").read_text()
    page.goto(bagwise.start(*command).url)
    expect(page.locator("h1")).to_contain_text("You have labelled 24 texts")
    for _ in range(36):
        label_one()
    assert agreed > 0 and len(names) == 5
    expect(page.locator("#estimate")).to_contain_text("likely")
    page.mouse.move(0, 0)
    look(page, "sitting")

    with page.expect_download() as download:
        page.get_by_text("Download the labelled file").click()
    assert download.value.suggested_filename == "tickets-labelled.xlsx"
    download.value.save_as(bagwise.path / "labelled.xlsx")
    book = openpyxl.load_workbook(bagwise.path / "labelled.xlsx")
    header, *labelled = book.active.values
    assert header == ("id", "message", "category", "labelled_by", "confidence")
    assert [row[:2] for row in labelled] == [(int(row["id"]), row["message"]) for row in rows]
    assert book["notes"]["A1"].value == "kept"
    assert {row[1]: row[2] for row in labelled if row[3] == "person"} == {t: truth[t] for t in mine}
    models = [row for row in labelled if row[3] == "model"]
    assert len(models) > 130 and all(0 < float(row[4]) <= 1 for row in models)
    assert sum(truth[row[1]] == row[2] for row in models) > 0.5 * len(models)


def test_text_stays_text_and_may_run_right_to_left(bagwise, page):
    texts = [f"وصل الطرد متأخرًا {days} أيام، ولم يتصل بي أحد." for days in range(3, 8)]
    texts += [f"المبلغ في الفاتورة أكبر بنسبة {share}% مما اتفقنا عليه." for share in range(5, 10)]
    source = bagwise.jsonl(("x", text) for text in [*texts, MARKUP, "w" * 30000])
    names = ["التوصيل", "الفواتير", MARKUP]
    words = bagwise.jsonl(zip(names, ["الطرد", "الفاتورة", "<b>"], strict=True), "words.jsonl")
    page.goto(bagwise.start("teach", source, "-o", "m.bw", "--no-browser", "--keywords", words).url)
    expect(page.locator("#choices bdi")).to_have_text(names)
    shown = []
    for i in range(12):
        settle(page)
        shown.append(text := page.locator("#text").text_content())
        direction = page.locator("#text").evaluate("node => getComputedStyle(node).direction")
        assert direction == ("rtl" if text in texts else "ltr")
        if i in (1, 2) or text not in texts:
            look(page, f"right-to-left-{i}" if text in texts else f"odd-{len(text)}")
        page.keyboard.press("1" if "الطرد" in text else "2" if text in texts else "3")
        expect(page.locator("h1 em")).to_have_text(f"{i + 1} text{'s' * (i > 0)}")
    expect(page.locator("#finished")).to_be_visible()
    look(page, "finished")
    assert MARKUP in shown and page.locator("img").count() == 0 and page.title() != "run"


def test_a_long_list_of_categories_can_be_pasted_and_searched(bagwise, page, topics):
    page.goto(bagwise.start("teach", bagwise.jsonl(topics), "-o", "m.bw", "--no-browser").url)
    page.get_by_text("Start labelling").click()
    expect(page.get_by_role("alert")).to_contain_text("at least two")
    page.get_by_label("Category", exact=True).first.evaluate(
        """(field, text) => {
          const clipboardData = new DataTransfer();
          clipboardData.setData("text", text);
          field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
        }""",
        "".join(f"Catégorie {i}\tt{i % 4}w{i // 4}\r\n" for i in range(40)),
    )
    page.get_by_text("Start labelling").click()
    expect(page.locator("#text")).to_be_focused()
    expect(page.locator("#choices button")).to_have_count(40)
    settle(page)
    look(page, "many")
    page.keyboard.type("/categorie 3")
    press(page, "Enter")
    expect(page.locator("#last b")).to_have_text("Catégorie 3")
