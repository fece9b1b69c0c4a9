const SUGGESTING_CATEGORIES = 6;
const EXAMPLES = [["Delivery", "parcel, late, courier"], ["Price", "expensive, discount"]];

const splitWords = (text) => text.split(/[,;\n،，、]/).map((word) => word.trim()).filter(Boolean);

// ---- Naming the categories ----

let settingUp = false; // the form is being sent, a row at a time

function addSetupRow(name = "", words = "") {
  const rows = byId("setup-rows");
  const [example, exampleWords] = EXAMPLES[rows.children.length] ?? [];
  const field = (value, label, placeholder) =>
    html("input", { value, dir: "auto", autocomplete: "off", "aria-label": label, placeholder });
  rows.append(html("div", { class: "category-row" },
    field(name, "Category", example ? `Such as ${example}` : "Another category"),
    field(words, "Typical words", exampleWords ?? "Its typical words")));
}

// There is always an empty row to go on to.
function growSetup() {
  const rows = byId("setup-rows").children;
  while (rows.length < 4 || rows[rows.length - 1].firstChild.value) addSetupRow();
}

function showSetup() {
  byId("layout").textContent = view.files.layout ? `Read as ${visible(view.files.layout)}.` : "";
  update(byId("samples"), view.samples, () => view.samples.map((text) => html("li", { dir: "auto" }, visible(text))));
  if (byId("setup-rows").children.length > 0) return;
  for (const { name, keywords } of view.categories) addSetupRow(name, keywords.join(", "));
  growSetup();
  byId("setup-rows").querySelector("input").focus();
}

byId("setup-rows").addEventListener("input", growSetup);

// A list from a spreadsheet has a name on each line, and perhaps words after a tab.
byId("setup-rows").addEventListener("paste", (event) => {
  const lines = event.clipboardData.getData("text").split(/\r?\n/).filter((line) => line.trim());
  let row = event.target.parentNode;
  if (!/[\t\n]/.test(lines.join("\n")) || event.target !== row.firstChild) return;
  event.preventDefault();
  for (const line of lines) {
    const [name, ...words] = line.split("\t");
    row.firstChild.value = name.trim();
    row.lastChild.value = splitWords(words.join(",")).join(", ");
    growSetup();
    row = row.nextSibling;
  }
});

// Enter goes to the next row, and from an empty one it starts.
byId("setup-rows").addEventListener("keydown", (event) => {
  const row = event.target.parentNode;
  if (event.key !== "Enter" || event.isComposing || !row.firstChild.value) return;
  event.preventDefault();
  row.nextSibling.firstChild.focus();
});

byId("setup-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const rows = [...byId("setup-rows").children].map((row) => [row.firstChild.value.trim(), row.lastChild.value]);
  if (rows.some(([name, words]) => !name && words.trim()))
    return complain((complaint = "Some words have no category. Give their row a name."));
  settingUp = true;
  for (const [name, words] of rows)
    if (name && !(await edit("add", { name, accept: splitWords(words) }))) return;
  if (view.categories.length < 2) return complain((complaint = "Name at least two different categories."));
  settingUp = false;
  await edit("start", {});
  byId("text").focus({ preventScroll: true });
});

// ---- Changing one ----

let edited; // undefined for a new category

function openEditor(name) {
  edited = view.categories.find((category) => category.name === name);
  byId("editor-title").textContent = edited ? "Change this category" : "Add a category";
  byId("name").value = name ?? "";
  byId("keywords").value = edited?.keywords.join(", ") ?? "";
  complain("", byId("editor-problem"));
  const others = view.categories.filter((category) => category !== edited);
  byId("removal").open = false;
  byId("removal").hidden = !edited || (edited.labels > 0 && others.length === 0);
  byId("removal-note").textContent = edited?.labels
    ? `Its ${counted(edited.labels, "label")} and its words move to the one you choose. This cannot be undone.`
    : "You have given it no labels.";
  byId("heir").replaceChildren(
    ...(edited?.labels ? [] : [html("option", { value: "" }, "Into no other")]),
    ...others.map((other) => html("option", { value: other.name }, `Into ${visible(other.name)}`)));
  nameRemoval();
  byId("editor").showModal();
}

function nameRemoval() {
  byId("remove").textContent = byId("heir").value ? "Merge" : "Remove";
}

async function sendEditor(path, body) {
  if (await edit(path, body, byId("editor-problem"))) byId("editor").close();
}

byId("editor-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const name = byId("name").value.trim();
  const words = splitWords(byId("keywords").value);
  if (!edited) return sendEditor("add", { name, accept: words });
  // A phrase from a file may have a comma in it.
  const kept = edited.keywords.filter((word) => splitWords(word).every((part) => words.includes(part)));
  sendEditor("change", {
    category: edited.name,
    name,
    accept: words.filter((word) => !kept.flatMap(splitWords).includes(word)),
    reject: edited.keywords.filter((word) => !kept.includes(word)),
  });
});
byId("remove").addEventListener("click", () =>
  sendEditor("remove", { category: edited.name, into: byId("heir").value || null }));
byId("heir").addEventListener("change", nameRemoval);
byId("cancel").addEventListener("click", () => byId("editor").close());
byId("editor").addEventListener("close", () => byId("text").focus({ preventScroll: true }));
byId("add").addEventListener("click", () => openEditor());

// ---- Suggested words ----

let allSuggestions = false;

function suggestedWord(category, word) {
  const chip = html("span", { class: "word" }, userText(word));
  const judge = (verdict, sign, label) =>
    button({ title: label, "aria-label": `${label} ${visible(word)}` }, async () => {
      if (await edit("keywords", { category, [verdict]: [word] })) chip.className = `word ${verdict}`;
    }, sign);
  chip.append(judge("accept", "✓", "Accept"), judge("reject", "✕", "Reject"));
  return chip;
}

// The words hold still while the person is among them, and a verdict can be changed meanwhile.
function showSuggestions(force) {
  const list = byId("suggestions");
  const hovered = matchMedia("(hover: hover)").matches && list.matches(":hover");
  if (!force && (hovered || list.matches(":focus-within"))) return;
  const offered = view.categories.filter(({ suggested }) => suggested.length > 0);
  const neediest = offered.toSorted((a, b) => a.keywords.length - b.keywords.length).slice(0, SUGGESTING_CATEGORIES);
  const shown = offered.filter((category) => allSuggestions || neediest.includes(category));
  byId("words").hidden = offered.length === 0;
  byId("more-words").hidden = shown.length === offered.length;
  update(list, shown.map(({ name, suggested }) => [name, suggested]), () =>
    shown.map(({ name, suggested }) =>
      html("div", {}, html("dt", {}, userText(name)), html("dd", {}, suggested.map((word) => suggestedWord(name, word))))));
}

byId("suggestions").addEventListener("pointerleave", () => setTimeout(showSuggestions, 300));
byId("more-words").addEventListener("click", () => {
  allSuggestions = true;
  showSuggestions(true);
});
