const WEAKEST_PULL = 25; // any lower, and the shading gets in the way of reading
const LONG_TEXT = 260; // characters, from which a text gets smaller type
const KEYED_CATEGORIES = 9;
const NO_ANSWER = "no answer"; // a category with a key of its own, which the model does not learn
const REASONS = { random: "Drawn at random", common: "One of the commonest", hard: "Picked because it is hard for the model" };

let onScreen = { guesses: [] }; // the document as the person sees it
let ticked = new Set(); // with tags, the categories that it is about to get

const keyedNames = () => view.categories.map(({ name }) => name).filter((name) => name.toLowerCase() !== NO_ANSWER);
const quoted = (text) => html("li", { dir: "auto" }, visible(text));

// A pull above 0 is toward the guess, and one below toward its rival.
const lookOf = (pull) => Math.abs(pull) >= WEAKEST_PULL && (pull > 0 ? "right" : "wrong");

function describeGuess({ guesses, rival, confidence, reason, text }) {
  if (reason === "common") return "Your answer counts for every copy. If it says nothing, choose No answer.";
  if (!view.has_model) return "The model starts to guess once two categories have a label or a word.";
  if (reason === "random") return "The model’s guess is hidden, so that your answer can test it.";
  if (guesses.length === 0) return "The model has no guess for this one.";
  const marked = (name, look) => html("mark", { class: look }, userText(name));
  const contested = rival && text.some((pull, i) => i % 2 && pull <= -WEAKEST_PULL);
  return [
    confidence >= 0.8 ? "The model says " : "The model leans toward ", marked(guesses.join(", "), "right"),
    ...(contested ? [", though some words point to ", marked(rival, "wrong")] : []), ".",
  ];
}

// `name` is a category that may be new. With no `categories`, the text is skipped.
async function decide(categories, name) {
  const text = byId("text").textContent.slice(0, 200);
  const done = categories ? { text, names: name ? [...categories, name] : categories } : { text, what: "Skipped" };
  const body = { documents: [onScreen.id], categories, name };
  if (view.document && (await edit(categories ? "label" : "skip", body, { done }))) leaveFinder();
}

function leaveFinder() {
  byId("find").value = "";
  showChoices();
  byId("text").focus({ preventScroll: true });
}

function choose(name) {
  if (!view.tags) return decide([name]);
  if (!ticked.delete(name)) ticked.add(name);
  leaveFinder();
}

async function chooseNew(name) {
  if (!view.tags) return decide([], name);
  const before = view.categories.length;
  if ((await edit("add", { name })) && view.categories.length > before) choose(view.categories.at(-1).name);
}

function agree() {
  if (view.tags) decide([...ticked]);
  else if (onScreen.guesses.length > 0) decide(onScreen.guesses);
}

// The second half of a double click would land on the next text.
const once = (act) => (event) => event.detail > 1 || act();

function showChoices() {
  const sought = byId("find").value.trim();
  const fold = (name) => name.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const all = keyedNames();
  const rank = (name) => (fold(name) === fold(sought) ? 0 : fold(name).startsWith(fold(sought)) ? 1 : 2);
  const names = sought
    ? all.filter((name) => fold(name).includes(fold(sought))).sort((a, b) => rank(a) - rank(b))
    : all;
  const usual = sought ? names[0] : !view.tags && onScreen.guesses[0];
  const choice = (key, words, isUsual, act, isTicked) =>
    button({ class: isUsual ? "default" : "", ...(view.tags && { "aria-pressed": !!isTicked }) }, once(act),
      key ? html("kbd", { "aria-hidden": true }, key) : "", html("span", {}, words),
      isUsual ? html("kbd", { class: "enter", "aria-hidden": true }, "Enter") : "");
  byId("save").hidden = !view.tags;
  update(byId("save"), ticked.size > 0, () => [ticked.size ? "Save" : "None of these", html("kbd", {}, "Enter")]);
  const box = byId("choices");
  box.classList.toggle("many", all.length > 15);
  const rebuilt = update(box, [names, usual, sought, view.tags, [...ticked]], () => [
    ...names.map((name, i) =>
      choice(!sought && i < KEYED_CATEGORIES && `${i + 1}`, userText(name), name === usual,
        () => choose(name), ticked.has(name))),
    sought && !names.some((name) => name.toLowerCase() === sought.toLowerCase())
      ? choice("", [faint("New: "), userText(sought)], names.length === 0,
        () => chooseNew(sought))
      : "",
  ]);
  const chosen = rebuilt && box.querySelector(".default");
  if (chosen) box.scrollTop = chosen.offsetTop - box.offsetTop - box.clientHeight / 2;
}

function showLabelling() {
  const { document: latest, samples, categories } = view;
  byId("asking").hidden = !latest;
  byId("finished").hidden = !!latest;
  if (!latest) return;

  // A guess must not change under a finger that is on its way to Enter.
  const exists = (wanted) => categories.some(({ name }) => name === wanted);
  if (latest.id !== onScreen.id || !onScreen.guesses.every(exists)) {
    onScreen = { ...latest, guesses: (latest.guesses ?? []).filter(exists) };
    ticked = new Set(onScreen.guesses);
  }
  ticked = new Set([...ticked].filter(exists));
  byId("question").textContent = view.tags ? "Which categories does this have?" : "Which category is this?";
  const quote = byId("text");
  styled(quote, { height: samples.filter((text) => text.endsWith("…")).length > 2 ? "38vh" : "106px" });
  quote.classList.toggle("long", onScreen.text.reduce((sum, part) => sum + (part.length ?? 0), 0) > LONG_TEXT);
  if (update(quote, [onScreen.id, onScreen.text], () => shaded(onScreen, lookOf))) quote.scrollTop = 0;
  update(byId("guess"), [onScreen, view.has_model], () => describeGuess(onScreen));
  byId("why").textContent = REASONS[onScreen.reason]
    + (onScreen.rows > 1 ? ` · appears ${grouped(onScreen.rows)} times` : "");
  showChoices();
}

// Where a layout has no Latin letters, or digits need Shift, the key's place counts.
function keyName({ key, code }) {
  if (/^(Digit|Numpad)\d$/.test(code) && key.length === 1 && key !== "/") return code.at(-1);
  return /^Key.$/.test(code) && /^[^\0-\x7f]$/.test(key) ? code.at(-1).toLowerCase() : key.toLowerCase();
}

const skip = () => decide();
const noAnswer = () => decide([], NO_ANSWER);

addEventListener("keydown", (event) => {
  if (byId("label").hidden || byId("editor").open || event.isComposing || event.altKey) return;
  const key = keyName(event);
  let act;
  if (event.target === byId("find")) {
    const enter = () => byId("find").value.trim() && byId("choices").querySelector(".default")?.click();
    act = { enter, escape: leaveFinder }[key];
  } else if (event.ctrlKey || event.metaKey) {
    act = key === "z" && undo;
  } else if (/^[1-9]$/.test(key) && keyedNames()[key - 1]) {
    act = () => choose(keyedNames()[key - 1]);
  } else {
    const enter = !event.target.closest("button") && agree;
    act = { enter, n: noAnswer, s: skip, u: undo, "/": () => byId("find").focus() }[key];
  }
  if (!act) return;
  event.preventDefault();
  if (!event.repeat) act();
});

// A button that kept the focus after a click would take the next Enter for itself.
byId("label").addEventListener("click", ({ detail, target }) => detail && target.closest("button")?.blur(), true);
byId("find").addEventListener("input", showChoices);
byId("no-answer").addEventListener("click", once(noAnswer));
byId("skip").addEventListener("click", once(skip));
byId("save").addEventListener("click", once(agree));
