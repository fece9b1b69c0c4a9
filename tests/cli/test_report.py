"""The report, as a file and as Chromium shows it."""

import html
import json
import re
import shutil
import subprocess

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!--<script>{{figures}}&amp;"

# The page goes in a frame of the wanted width; `probe` is a function's body, run inside it.
HARNESS = """<!DOCTYPE html><meta charset="utf-8"><pre id="result"></pre>
<iframe style="width: {width}px; height: 900px; border: 0" srcdoc="{page}"></iframe>"""
PROBE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const found = (() => {{ {probe} }})();
const overflow = document.documentElement.scrollWidth > innerWidth;
parent.document.querySelector("pre").textContent = JSON.stringify({{ found, errors, overflow }});
</script>"""
WATCH = "<script>const errors = []; onerror = (message) => errors.push(message);</script>"


@pytest.fixture
def browse(bagwise):
    if not CHROMIUM:
        pytest.skip("chromium is not installed, so the report is not tried in a browser")

    def run(probe, width=1200):
        page = bagwise.read("r.html").decode().replace("<title>", WATCH + "<title>", 1)
        page += PROBE.format(probe=probe)
        bagwise.write("harness.html", HARNESS.format(width=width, page=html.escape(page)))
        command = [
            CHROMIUM,
            "--headless",
            "--no-sandbox",  # it cannot start as root otherwise
            "--disable-gpu",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={bagwise.folder / 'profile'}",
            "--dump-dom",
            (bagwise.folder / "harness.html").as_uri(),
        ]
        dom = subprocess.run(
            command, capture_output=True, text=True, timeout=120, check=True
        ).stdout
        result = json.loads(html.unescape(re.search(r'id="result">(.*?)</pre>', dom, re.S)[1]))
        assert result["errors"] == [] and not result["overflow"]
        return result["found"]

    return run


def figures(bagwise):
    page = bagwise.read("r.html").decode()
    return json.loads(re.search(r'application/json">(.*?)</script>', page, re.S)[1])


def test_the_page_shows_what_test_finds(bagwise, topics, browse):
    model, table = bagwise.train(topics(600)), bagwise.table(topics(500, seed=2))
    bagwise.run("report", model, table, "-o", "r.html")
    result = bagwise.record("test", model, table)
    page = browse("""
        const options = all("#goals button").map((goal) => (goal.click(), texts("#option")[0]));
        const byF1 = texts("#classes tbody th");
        all("#classes thead button").at(-1).click();
        const first = all("#mistakes li").length;
        all("#mistakes + .more")[0].click();
        return { options, byF1, reversed: texts("#classes tbody th"), headline: texts("h1")[0],
                 cells: all("#matrix td").map((cell) => +(cell.firstChild?.textContent ?? 0)),
                 mistakes: [first, all("#mistakes li").length], notices: texts("#notices")[0],
                 shaded: all("blockquote mark.wrong").length,
                 dots: all("#reliability .dot").length };
    """)
    labels = sorted(result["classes"])
    assert f"{result['accuracy']:.1%}" in page["headline"]
    assert page["cells"] == [result["confusion"][a].get(b, 0) for a in labels for b in labels]
    assert page["options"] == [
        f"--min-confidence {g['min_confidence']}" for g in result["coverage"]
    ]
    assert page["byF1"] == sorted(labels, key=lambda label: result["classes"][label]["f1"])
    assert page["reversed"] == page["byF1"][::-1]
    assert page["dots"] == sum(each["documents"] > 0 for each in result["calibration"])
    assert page["mistakes"] == [8, 50] and page["shaded"] > 0
    assert "quotes 50 documents" in page["notices"]


def test_text_stays_text_on_a_narrow_screen(bagwise, browse):
    rows = [(MARKUP, f"{MARKUP} apple"), ("شكاوى", "البطاقة لم تصل")]
    swapped = [("شكاوى", rows[0][1]), (MARKUP, rows[1][1] + " \u202eabc " + "x" * 300)]
    model = bagwise.train(rows, "--tokens", "whitespace")
    bagwise.run("report", model, bagwise.jsonl(swapped, "<img src=x>.jsonl"), "-o", "r.html")
    page = browse(
        """return { images: all("img").length, title: document.title,
                    labels: texts("#classes tbody th"),
                    quotes: Object.fromEntries(all("blockquote").map(
                      (quote) => [getComputedStyle(quote).direction, quote.textContent])) };""",
        width=360,
    )
    assert page["images"] == 0 and page["title"] == "model.bw: bagwise report"
    assert set(page["labels"]) == {MARKUP, "شكاوى"}
    assert page["quotes"] == {"ltr": rows[0][1], "rtl": swapped[1][1].replace("\u202e", "\ufffd")}


def test_many_classes_get_a_window_on_the_matrix(bagwise, topics, browse):
    table = bagwise.table(topics(900, classes=150, seed=2))
    bagwise.run("report", bagwise.train(topics(1500, classes=150)), table, "-o", "r.html")
    page = browse("""
        const slider = all("#window")[0];
        const seen = new Set();
        const sums = new Set();
        for (let first = 0; first <= slider.max; first += 12) {
          slider.value = first;
          slider.dispatchEvent(new Event("input"));
          texts("#matrix tbody th").forEach((label) => seen.add(label));
          for (const row of all("#matrix tbody tr"))
            sums.add([...row.cells].slice(1).reduce((sum, cell) => sum + +cell.textContent, 0));
        }
        all("#filter")[0].value = "c149";
        all("#filter")[0].dispatchEvent(new Event("input"));
        return { seen: seen.size, sums: [...sums], found: texts("#classes tbody th") };
    """)
    assert page == {"seen": 150, "sums": [6], "found": ["c149"]}


def test_it_quotes_the_most_confident_mistakes(bagwise, topics):
    rows = topics(900, seed=2)
    model, table = bagwise.train(topics(300)), bagwise.table(rows)
    bagwise.run("report", model, bagwise.folder / table, "-o", "r.html")
    answers = bagwise.records("predict", model, table)
    wrong = [
        (answer["confidence"], text)
        for answer, (label, text) in zip(answers, rows, strict=True)
        if answer["label"] != label
    ]
    quoted = [
        (each["confidence"], "".join(each["text"][::2])) for each in figures(bagwise)["mistakes"]
    ]
    assert quoted == sorted(wrong, key=lambda each: -each[0])[:50]
    assert bagwise.folder.name.encode() not in bagwise.read("r.html")


def test_no_text_and_no_network(bagwise, things):
    arguments = "report", bagwise.train(things), bagwise.jsonl([("tool", "apple swordfish")])
    bagwise.run(*arguments, "-o", "r.html")
    assert b"swordfish" in bagwise.read("r.html")
    assert (bagwise.folder / "r.html").stat().st_mode & 0o777 == 0o600
    (bagwise.folder / "r.html").chmod(0o644)
    (bagwise.folder / "link.html").symlink_to("r.html")
    bagwise.run(*arguments, "-o", "link.html", "--no-text")
    assert (bagwise.folder / "r.html").stat().st_mode & 0o777 == 0o644
    page = bagwise.read("r.html")
    assert b"swordfish" not in page
    assert re.findall(rb"https?://[^\"]*", page) == [b"http://www.w3.org/2000/svg"]


def test_the_page_stays_under_5_mb(bagwise):
    def words(i):
        return " ".join(f"{i}.{j}" + "<" * 60 for j in range(12))

    labels = [f"{i}" + "<" * 200 for i in range(1500)]
    model = bagwise.textbook(
        [(a, words(i)) for i, a in enumerate(labels)], "--tokens", "whitespace"
    )
    rows = [(labels[i % 1500], words(i // 20).split()[0]) for i in range(30_000)]
    rows += [(labels[0], words(i)) for i in range(60)]
    bagwise.run("report", model, bagwise.table(rows), "-o", "r.html")
    assert len(bagwise.read("r.html")) < 5_000_000
    assert figures(bagwise)["hidden_classes"] == 500


def test_it_says_why_labels_are_empty(bagwise, topics, browse):
    table = bagwise.table([*topics(300, seed=2), ("c0", "zzzz")])
    arguments = bagwise.train(topics(600)), table, "--min-confidence", 0.9
    bagwise.run("report", *arguments, "-o", "r.html")
    unsure = bagwise.record("test", *arguments)["reasons"]["unsure"]
    shown = browse('return texts("#reasons dt").map((text) => text.split(" (")[0]);', width=360)
    assert shown == [f"Answered {300 - unsure}", f"Unsure {unsure}", "No evidence 1"]


def test_with_one_label_to_find_it_says_what_was_flagged(bagwise, topics, browse):
    arguments = bagwise.train(topics(600)), bagwise.table(topics(300, seed=2)), "--find", "c1"
    bagwise.run("report", *arguments, "-o", "r.html")
    flagged = sum(answer["label"] == "c1" for answer in bagwise.records("predict", *arguments))
    shown = browse('return texts("#decisions h2, #reasons dt").map((text) => text.split(" (")[0]);')
    assert shown == ["What did it flag?", f"Flagged {flagged}", f"Passed over {300 - flagged}"]


def test_a_tagger_gets_a_page_about_tags(bagwise, browse):
    rows = [(["fruit"], "apple"), (["tool"], "saw"), (["fruit", "tool"], "apple saw"), ([], "sky")]
    model = bagwise.train(
        [(tags, f"{text} x{i}") for i in range(30) for tags, text in rows], "--tags"
    )
    table = bagwise.jsonl([*rows, (["tool"], "apple"), (["tool"], "sky"), ([], "saw")])
    bagwise.run("report", model, table, "-o", "r.html")
    page = browse("""return { figures: texts(".figure h2, .figure strong"),
                              verdicts: texts(".verdict > span") };""")
    assert page["figures"][:2] == ["Micro-F1", "66.7%"]
    assert sorted(re.sub(r" with confidence [^;]*", "", each) for each in page["verdicts"]) == [
        "Missed tool",
        "Wrongly given fruit; missed tool",
        "Wrongly given tool",
    ]


def test_only_a_report_is_overwritten(bagwise, things):
    model, table = bagwise.train(things), bagwise.jsonl(things)
    before = bagwise.read(table)
    assert "report" in bagwise.refused("report", model, table, "-o", table)
    assert bagwise.read(table) == before


@pytest.mark.parametrize("width", [1200, 360])
def test_shares_are_drawn_for_each_group(bagwise, browse, topics, width):
    rows = topics(300)
    model = bagwise.train(rows)
    groups = [
        json.dumps({"text": t, "region": [MARKUP, ""][i % 2]}) for i, (_, t) in enumerate(rows)
    ]
    source = bagwise.write("survey.jsonl", "\n".join(groups))
    bagwise.run("shares", model, source, "--by", "region", "--text-column", "text", "-o", "r.html")
    probe = """const byLabel = texts("#panels th"); all("#views button")[1].click();
        return [texts("#whole th").sort(), byLabel, texts("#panels h3")];"""
    labels, by_label, by_group = browse(probe, width)
    assert labels == ["c0", "c1", "c2"] and by_label == ["(blank)", MARKUP] * 3
    assert by_group == ["(blank) 150 documents", f"{MARKUP} 150 documents"]
