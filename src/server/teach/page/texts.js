// The list of texts. Its rows stay put while they are edited, until the filter changes.
const PAGE_ROWS = 40;
const MOST_AT_ONCE = 150000;
const TYPING_MS = 150;

let found = { documents: [], rows: 0, labelled: [] };
let listedRows = PAGE_ROWS;
let within; // a proposed group, to which the list is kept
let searches = 0;
let listings = 0;
let typing;

function browse({ query = "", category = "", group }) {
  within = group;
  byId("query").value = query;
  byId("in-category").value = category;
  byId("labelled-by").value = "";
  openTab("texts");
}

// Until the matches are those of the filter on the screen, they cannot be labelled.
function startSearch() {
  clearTimeout(typing);
  byId("texts").ariaBusy = byId("label-all").disabled = true;
  return ++searches;
}

async function search() {
  const own = startSearch();
  const by = byId("labelled-by").value;
  const filter = { query: byId("query").value.trim(), category: byId("in-category").value || null, ...(by && { [by]: true }) };
  const latest = await askOrComplain("search", filter);
  if (own !== searches || !latest) return;
  const members = new Set(within?.documents);
  const inGroup = (ids) => ids.filter((id) => members.has(id));
  found = within ? { documents: inGroup(latest.documents), labelled: inGroup(latest.labelled) } : latest;
  listedRows = PAGE_ROWS;
  byId("replace").checked = false;
  await listTexts();
  if (own === searches) byId("texts").ariaBusy = false;
  showFilters();
}

async function listTexts() {
  const own = ++listings;
  const texts = await askOrComplain("texts", { documents: found.documents.slice(0, listedRows) });
  if (own !== listings || !texts) return;
  const [had, rows] = [byId("listed").children, byId("listed")];
  while (had.length > texts.length) rows.lastChild.remove();
  texts.forEach((text, i) =>
    update(had[i] ?? rows.appendChild(html("li", {})), [text, view.tags, keyedNames()], () => listedText(text)));
  byId("more-texts").hidden = texts.length === found.documents.length;
}

// With no `categories`, it is left without one.
async function relabel({ id, text }, categories) {
  const done = categories ? { text, names: categories } : { text, what: "Skipped" };
  const saved = await edit(categories ? "label" : "skip", { documents: [id], categories, replace: true }, { done });
  listTexts();
  return saved;
}

function listedText(listed) {
  const { text, rows, by, categories, confidence } = listed;
  const first = option("", view.tags ? "Add a category…" : "No category");
  const select = html("select", { "aria-label": "Its category" }, first, categoryOptions());
  const current = view.tags ? "" : categories[0] ?? "";
  select.value = current;
  select.addEventListener("change", async ({ target: { value } }) => {
    const saved = await relabel(listed, value ? [...(view.tags ? categories : []), value] : undefined);
    if (!saved) select.value = current;
  });
  const tag = (name) =>
    button({ class: "tag", title: "Remove" }, () => relabel(listed, categories.filter((other) => other !== name)),
      userText(name), " ✕");
  const guessed = by === "model" && categories.length > 0;
  return [
    html("p", { dir: "auto" }, visible(text), rows > 1 ? faint(` × ${grouped(rows)}`) : ""),
    html("div", { class: `given ${by}` }, view.tags ? categories.map(tag) : [], select,
      guessed ? button({ title: "Agree with the model", "aria-label": "Agree" }, () => relabel(listed, categories), "✓") : "",
      faint(guessed ? `Model, ${whole(confidence)}` : { person: "You", partly: "You and the model", skipped: "Skipped", model: "" }[by])),
  ];
}

// How many of the matches keep their labels when all are labelled.
const sparedCount = () => (view.tags || byId("replace").checked ? 0 : found.labelled.length);

function showFilters() {
  const names = view.categories.map(({ name }) => name);
  const count = found.documents.length;
  offer(byId("in-category"), names, () => [option("", "Any category"), ...categoryOptions()]);
  offer(byId("bulk-category"), names, () => [
    option("", "Choose a category…"), ...categoryOptions(), ...(names.includes(NO_ANSWER) ? [] : [option(NO_ANSWER)])]);
  update(byId("found"), [count, found.rows, within?.name], () => [
    counted(count, "text"), found.rows > count ? faint(` in ${grouped(found.rows)} rows`) : "",
    within ? button({ title: "Show all texts" }, () => browse({}), userText(within.name), " ✕") : "",
  ]);
  const spared = sparedCount();
  byId("overrule").hidden = view.tags || found.labelled.length === 0;
  byId("overrule").lastChild.textContent = `Also the ${grouped(found.labelled.length)} that you labelled`;
  byId("label-all").textContent = `${view.tags ? "Add it to" : "Label"} ${spared ? "the other" : "all"} ${grouped(count - spared)}`;
  byId("label-all").disabled =
    byId("texts").ariaBusy === "true" || count === spared || count > MOST_AT_ONCE || !byId("bulk-category").value;
}

byId("label-all").addEventListener("click", async () => {
  const name = byId("bulk-category").value;
  const replace = byId("replace").checked;
  const done = { names: [name], text: counted(found.documents.length - sparedCount(), "text") };
  if (await edit("label-all", { documents: found.documents, name, replace }, { done })) search();
});
byId("query").addEventListener("input", () => {
  startSearch();
  typing = setTimeout(search, TYPING_MS);
});
for (const id of ["in-category", "labelled-by"]) byId(id).addEventListener("change", search);
for (const id of ["bulk-category", "replace"]) byId(id).addEventListener("change", showFilters);
byId("more-texts").addEventListener("click", () => {
  listedRows += PAGE_ROWS;
  listTexts();
});
