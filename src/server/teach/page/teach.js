"use strict";
{{common.js}}
{{labelling.js}}
{{progress.js}}
{{categories.js}}

// The server decides everything, and each of its replies is the whole of what there is to show.
const BUSY_POLL_MS = 200;
const IDLE_POLL_MS = 3000;
const STOPPED = "bagwise has stopped. Your labels are saved: run the same command to carry on.";

let view;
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

function complain(message, node = byId("problem")) {
  node.hidden = !message;
  node.textContent = message && visible(message[0].toUpperCase() + message.slice(1).replace(/\.?$/, "."));
}

// Rebuilding only what has changed keeps the focus, the scroll and a click that is under way.
const shownKeys = new WeakMap();
function update(node, key, build) {
  const spelt = JSON.stringify(key);
  if (shownKeys.get(node) === spelt) return false;
  shownKeys.set(node, spelt);
  node.replaceChildren(...[build()].flat());
  return true;
}

// The content security policy allows no style attribute.
function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(`--${name}`, value);
  return node;
}

function button(attributes, act, ...children) {
  const node = html("button", { type: "button", ...attributes }, ...children);
  node.addEventListener("click", act);
  return node;
}

function show() {
  const { files, rows, labelled, categories } = view;
  const naming = settingUp || (categories.length < 2 && labelled === 0);
  document.title = `${visible(files.input)} – bagwise teach`;
  byId("setup").hidden = !naming;
  byId("sitting").hidden = byId("kept").hidden = naming;
  byId("download").hidden = naming;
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
  showLabelling();
  showProgress();
  showSuggestions();
}

function pollLater() {
  clearTimeout(poller);
  poller = setTimeout(poll, view?.learning || view?.testing ? BUSY_POLL_MS : IDLE_POLL_MS);
}

async function poll() {
  const before = edits;
  try {
    const latest = await (await request("view")).json();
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
async function edit(path, body, problems) {
  if (editing) return false;
  editing = true;
  edits++;
  try {
    view = await (await request(path, body)).json();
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

byId("download").addEventListener("click", async ({ currentTarget: pressed }) => {
  const words = pressed.textContent;
  pressed.disabled = true;
  pressed.textContent = "Labelling every text…";
  try {
    const address = URL.createObjectURL(await (await request("download")).blob());
    html("a", { href: address, download: view.files.download }).click();
    setTimeout(() => URL.revokeObjectURL(address), 60000);
  } catch (error) {
    complain((complaint = error.message));
  }
  pressed.disabled = false;
  pressed.textContent = words;
});

edit("start", {});
