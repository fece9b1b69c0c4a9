"""The page in Chromium. If BAGWISE_SCREENSHOTS names a folder, pictures are left there."""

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


def save(bagwise, page, words):
    with page.expect_download() as download:
        page.get_by_text(words).click()
    path = bagwise.path / download.value.suggested_filename
    download.value.save_as(path)
    return path


def listed(page):
    expect(page.locator("#texts")).to_have_attribute("aria-busy", "false")
    return page.locator("#listed li")


def test_from_a_workbook_with_no_categories_to_the_report(bagwise, page):
    with TICKETS.open(newline="", encoding="utf-8") as file:
        rows = [(row["message"], row["team"]) for row in csv.DictReader(file)]
    rows += [("n/a", "no answer"), ("N/A", "no answer")] * 4
    truth = dict(rows)
    book = openpyxl.Workbook()
    book.active.append(("id", "region", "message"))
    for i, (text, _) in enumerate(rows):
        book.active.append((i, ["north", "south", MARKUP][i % 3], text))
    book.create_sheet("summary")["A1"] = "kept"
    book.save(bagwise.path / "tickets.xlsx")
    command = "teach", "tickets.xlsx", "-o", "tickets.bw", "--no-browser"
    server = bagwise.start(*command)

    page.goto(server.url)
    expect(page.locator("h1")).to_have_text("Sort the 208 texts in tickets.xlsx")
    proposals = page.locator(".proposed")
    expect(proposals).to_have_count(5)
    look(page, "setup")
    merged = proposals.nth(4).get_by_label("Typical words").input_value()
    proposals.nth(4).get_by_label("Merge into").select_option(index=4)
    assert merged.split(", ")[0] in proposals.nth(3).get_by_label("Typical words").input_value()
    proposals.nth(3).get_by_text("Drop").click()
    expect(proposals).to_have_count(3)
    for row, (name, words) in zip(range(4), KEYWORDS.items(), strict=True):
        page.get_by_label("Category", exact=True).nth(row).fill(name)
        page.get_by_label("Typical words", exact=True).nth(row).fill(words)
    page.get_by_text("Start labelling").click()
    expect(page.locator("#choices button")).to_have_count(4)
    expect(page.locator("#why")).to_contain_text("appears 8 times")
    look(page, "start")
    assert press(page, "n") == "n/a"
    page.locator("#choices button").first.dblclick(delay=150)
    expect(page.locator("h1")).to_contain_text("labelled 2 texts in")
    press(page, "u")
    expect(page.locator("#last b")).to_have_text("no answer")

    names, mine, agreed = list(KEYWORDS), {"n/a", "N/A"}, 0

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

    settle(page)
    word = page.locator(".word").first
    word.hover()
    accepted = word.locator("bdi").text_content()
    word.get_by_title("Accept").click()
    expect(word).to_have_class("word accept")
    page.get_by_label("Edit shipping").click()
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
    expect(page.locator("h1")).to_contain_text("You have labelled 25 texts")
    expect(page.locator("#undo")).to_be_disabled()
    for _ in range(30):
        label_one()
    assert agreed > 0 and len(names) == 5
    settle(page)
    expect(page.locator("#basis")).to_contain_text("Always guessing the largest category")
    page.mouse.move(0, 0)
    look(page, "labelling")

    page.locator("#shares").get_by_label("Show the texts in billing").click()
    expect(listed(page).first.get_by_label("Its category")).to_have_value("billing")
    look(page, "texts")
    page.get_by_label("Labelled by").select_option("person")
    changed = listed(page).first.locator("p").text_content()
    listed(page).first.get_by_label("Its category").select_option("returns")
    expect(page.locator("#last b")).to_have_text("returns")
    truth[changed] = "returns"
    page.get_by_label("Category to show").select_option("")
    page.get_by_label("Labelled by").select_option("model")
    page.get_by_label("Search").fill("password")
    matches = listed(page).locator("p").all_text_contents()
    assert matches and all("password" in text.lower() for text in matches)
    page.get_by_label("Category for all").select_option("account")
    page.get_by_text(f"Label all {len(matches)}").click()
    expect(page.locator("#found")).to_have_text("0 texts")
    mine.update(matches)
    truth.update(dict.fromkeys(matches, "account"))

    page.get_by_role("button", name="Results").click()
    page.get_by_label("Break down by").select_option("region")
    expect(page.locator(".groups section")).to_have_count(6)
    look(page, "results")
    report = save(bagwise, page, "Save the report")
    book = openpyxl.load_workbook(save(bagwise, page, "Download the labelled file"))

    header, *labelled = book.active.values
    assert header == ("id", "region", "message", "category", "labelled_by", "confidence")
    assert [row[2] for row in labelled] == [text for text, _ in rows]
    given = {row[2]: row[3] for row in labelled if row[4] in ("person", "chosen")}
    assert given == {text: truth[text] for text in mine}
    models = [row for row in labelled if row[4] == "model"]
    assert "no answer" not in {row[3] for row in models}
    assert len(models) > 120 and all(0 < float(row[5]) <= 1 for row in models)
    assert sum(truth[row[2]] == row[3] for row in models) > 0.4 * len(models)
    assert book["summary"]["A1"].value == "kept"
    _, *shares = book["Summary 2"].values
    assert len(shares) == 6 and all(low <= share <= high for _, share, low, high, *_ in shares)

    assert report.name == "tickets-report.html" and "<script" not in report.read_text()
    page.goto(report.as_uri())
    expect(page.locator("#report > .chart > ol > li > .titled bdi").first).to_have_text(
        shares[0][0]
    )
    expect(page.locator(".groups")).to_contain_text(MARKUP)
    assert page.locator(".bar").first.evaluate("bar => bar.style.getPropertyValue('--share')")
    look(page, "report")


def test_a_switch_gives_a_text_several_categories(bagwise, page, topics):
    page.goto(bagwise.start("teach", bagwise.jsonl(topics[:200]), "-o", "m.bw", "--no-browser").url)
    page.get_by_text("Drop them all").click()
    page.keyboard.type("late\ndear\n")
    page.locator("#setup-tags").check()
    page.get_by_text("Start labelling").click()
    expect(page.locator("#text")).to_be_focused()
    page.keyboard.type("121/rude\n")
    expect(page.locator("#choices [aria-pressed=true] bdi")).to_have_text(["dear", "rude"])
    look(page, "tags")
    press(page, "Enter")
    expect(page.locator("#last b")).to_have_text("dear, rude")
    page.get_by_role("button", name="Texts", exact=True).click()
    page.get_by_label("Labelled by").select_option("person")
    listed(page).get_by_text("dear ✕").click()
    expect(page.locator("#listed .tag")).to_have_text(["rude ✕"])
    look(page, "tagged-texts")
    page.locator("#undo").click()
    expect(page.locator("#listed .tag")).to_have_count(2)
    page.get_by_label("Labelled by").select_option("")
    page.get_by_label("Category for all").select_option("late")
    page.locator("#label-all").click()
    expect(listed(page).get_by_text("late ✕")).to_have_count(40)
    expect(listed(page).get_by_text("You and the model").first).to_be_visible()
    look(page, "tagging-all")


def test_the_list_shows_no_label_that_was_not_saved(bagwise, page, things):
    source = bagwise.jsonl(things)
    server = bagwise.start("teach", source, "-o", "m.bw", "--no-browser", "--label-column", "label")
    page.goto(server.url)
    page.get_by_role("button", name="Texts", exact=True).click()
    category = listed(page).filter(has_text="plum").get_by_label("Its category")
    expect(category).to_have_value("fruit")
    server.stop()
    category.select_option("tool")
    expect(category).to_have_value("fruit")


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
    page.get_by_text("Drop them all").click()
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
