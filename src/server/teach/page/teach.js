"use strict";
{{common.js}}
{{labelling.js}}
{{progress.js}}
{{setup.js}}
{{categories.js}}
{{texts.js}}
{{results.js}}

// The server decides everything, and each of its replies is the whole of what there is to show.
const BUSY_POLL_MS = 200;
const IDLE_POLL_MS = 3000;
const STOPPED = "bagwise has stopped. Your labels are saved: run the same command to carry on.";

let view;
let tab = "label";
let undoable = []; // this window's own edits, the latest last
let edits = 0;
let editing = false;
let complaint = "";
let poller;

async function request(path, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const reply = await fetch(path, options).catch(() => Promise.reject(new Error(STOPPED)));
  if (!reply.ok) throw new Error((await reply.json()).error);
  return reply;
}

const ask = async (path, body) => (await request(path, body)).json();

function complain(message, node = byId("problem")) {
  node.hidden = !message;
  node.textContent = message && visible(message[0].toUpperCase() + message.slice(1).replace(/\.?$/, "."));
}

// It stays up until the person does something else.
function keepComplaining(message) {
  complaint = message;
  complain(message);
}

// Gives nothing if the request fails.
const askOrComplain = (path, body) => ask(path, body).catch(({ message }) => keepComplaining(message));

// Rebuilding only what has changed keeps the focus, the scroll and a click that is under way.
const shownKeys = new WeakMap();
function update(node, key, build) {
  const spelt = JSON.stringify(key);
  if (shownKeys.get(node) === spelt) return false;
  shownKeys.set(node, spelt);
  node.replaceChildren(...[build()].flat());
  return true;
}

const option = (value, words = value) => html("option", { value }, visible(words));
const categoryOptions = () => view.categories.map(({ name }) => option(name));

// Keeps the choice while it is still on offer.
function offer(select, key, build) {
  const { value } = select;
  if (update(select, key, build) && [...select.options].some((each) => each.value === value)) select.value = value;
}

function openTab(name) {
  tab = name;
  complaint = "";
  show();
  scrollTo(0, 0);
  if (name === "label") byId("text").focus({ preventScroll: true });
  else if (name === "texts") search();
  else loadResults();
}

function showHistory() {
  undoable = undoable.filter(({ edit }) => edit > view.history_start);
  const last = undoable.at(-1);
  const place = byId(tab === "texts" ? "bulk" : "finished");
  if (place.nextSibling !== byId("history")) place.after(byId("history"));
  byId("history").hidden = tab === "texts" && !last;
  byId("undo").disabled = !last;
  update(byId("last"), [last, view.tags], () => {
    if (!last) return `Press a number to choose, or Enter to ${view.tags ? "save" : "agree when there is a guess"}.`;
    const done = last.names ? ["Saved as ", bold(userText(last.names.join(", ") || "none"))] : [last.what];
    return [html("span", {}, done, ":"), userText(last.text)];
  });
}

async function undo() {
  if (editing || undoable.length === 0) return;
  await edit("undo", { edit: undoable.pop().edit });
  if (tab === "texts") listTexts();
  else byId("text").focus({ preventScroll: true });
}

function show() {
  const { files, rows, labelled, categories } = view;
  const naming = settingUp || (categories.length < 2 && labelled === 0);
  document.title = `${visible(files.input)} – bagwise teach`;
  byId("setup").hidden = !naming;
  byId("tools").hidden = byId("kept").hidden = naming;
  for (const each of document.querySelectorAll("[data-tab]")) {
    each.setAttribute("aria-pressed", each.dataset.tab === tab);
    byId(each.dataset.tab).hidden = naming || each.dataset.tab !== tab;
  }
  byId("encoding").hidden = view.encoded === 1;
  byId("encoding").firstChild.value = view.encoded;
  byId("absent").hidden = view.absent === 0;
  byId("absent").textContent = `The file no longer has the texts of ${counted(view.absent, "label")}. They are kept, and still teach the model.`;
  update(byId("headline"), [naming, labelled], () =>
    naming || labelled === 0
      ? ["Sort the ", html("em", {}, counted(rows, "text")), " in ", userText(files.input)]
      : ["You have labelled ", html("em", {}, counted(labelled, "text")), " in ", userText(files.input)]);
  update(byId("kept"), files, () => [
    "Each label is saved at once in ", userText(files.labels), ", and the model in ", userText(files.model),
    ". Stop whenever you like: the same command carries on from here. Nothing leaves this computer.",
  ]);
  complain(complaint || view.problem);
  if (naming) return showSetup();
  showHistory();
  showLabelling();
  showAccuracy();
  showDivision();
  showSuggestions();
  showStray();
  showFilters();
}

function pollLater() {
  clearTimeout(poller);
  poller = setTimeout(poll, view?.learning || view?.proposing ? BUSY_POLL_MS : IDLE_POLL_MS);
}

async function poll() {
  const before = edits;
  try {
    const latest = await ask("view");
    if (complaint === STOPPED) complaint = "";
    if (!editing && edits === before) {
      view = latest;
      show();
    }
  } catch (error) {
    complain(error.message);
  }
  pollLater();
}

// One at a time, since a key pressed meanwhile was not meant for a text that is yet to appear.
// `done` describes an edit that can be undone.
async function edit(path, body, { problems, done } = {}) {
  if (editing) return false;
  editing = true;
  edits++;
  try {
    view = await ask(path, body);
    if (done) undoable.push({ edit: view.revision, ...done });
    complaint = "";
    show();
    pollLater();
    return true;
  } catch (error) {
    if (!problems) complaint = error.message;
    complain(error.message, problems);
    setTimeout(poll);
    return false;
  } finally {
    editing = false;
    edits++;
  }
}

function saveFile(name, blob) {
  const address = URL.createObjectURL(blob);
  html("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60000);
}

// `make` gives the file's content.
function savesFile(id, name, make) {
  byId(id).addEventListener("click", async () => {
    const words = byId(id).textContent;
    Object.assign(byId(id), { disabled: true, textContent: "One moment…" });
    await make().then((blob) => saveFile(name(), blob), ({ message }) => keepComplaining(message));
    Object.assign(byId(id), { disabled: false, textContent: words });
  });
}

const fetched = (path) => async () => (await request(path)).blob();
const named = (ending) => () => view.files.download.replace(/-labelled\.\w+$/, ending);
savesFile("download", () => view.files.download, fetched("download"));
savesFile("download-summary", named("-shares.csv"), fetched("summary"));
savesFile("save-report", named("-report.html"), reportFile);

for (const each of document.querySelectorAll("[data-tab]"))
  each.addEventListener("click", () => openTab(each.dataset.tab));
byId("undo").addEventListener("click", undo);

edit("start", {});
