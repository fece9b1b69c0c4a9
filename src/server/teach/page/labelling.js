const WEAKEST_PULL = 25; // any lower, and the shading gets in the way of reading
const LONG_TEXT = 260; // characters, from which a text gets smaller type
const KEYED_CATEGORIES = 9;

let onScreen = {}; // the document as the person sees it

// `text` alternates a string and its pull: up to 100 toward the guess, or -100 toward its rival.
function shaded({ text, cut_before, cut_after }) {
  const parts = [cut_before ? faint("… ") : ""];
  for (let i = 0; i < text.length; i += 2) {
    const [words, pull] = [visible(text[i]), text[i + 1]];
    const mark = () => html("mark", { class: pull > 0 ? "right" : "wrong" }, words);
    parts.push(Math.abs(pull) < WEAKEST_PULL ? words : styled(mark(), { heat: Math.abs(pull) / 100 }));
  }
  return [...parts, cut_after ? faint(" …") : ""];
}

function describeGuess({ guess, rival, confidence, random, text }) {
  if (!view.has_model) return "The model starts to guess once two categories have a label or a word.";
  if (random) return "The model’s guess is hidden, so that your answer can test it.";
  if (guess === undefined) return "The model has no guess for this one.";
  const named = (name, look) => html("mark", { class: look }, userText(name));
  const contested = text.some((pull, i) => i % 2 && pull <= -WEAKEST_PULL);
  return [
    confidence >= 0.8 ? "The model says " : "The model leans toward ", named(guess, "right"),
    ...(contested ? [", though some words point to ", named(rival, "wrong")] : []), ".",
  ];
}

async function decide(path, fields) {
  if (!view.document || !(await edit(path, { document: onScreen.id, ...fields }))) return;
  byId("find").value = "";
  showChoices();
  byId("text").focus({ preventScroll: true });
}

// The second half of a double click would land on the next text.
const once = (act) => (event) => event.detail > 1 || act();

function showChoices() {
  const sought = byId("find").value.trim();
  const fold = (name) => name.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const all = view.categories.map(({ name }) => name);
  const rank = (name) => (fold(name) === fold(sought) ? 0 : fold(name).startsWith(fold(sought)) ? 1 : 2);
  const names = sought
    ? all.filter((name) => fold(name).includes(fold(sought))).sort((a, b) => rank(a) - rank(b))
    : all;
  const usual = sought ? names[0] : onScreen.guess;
  const choice = (key, words, isUsual, act) =>
    button({ class: isUsual ? "default" : "" }, once(act),
      key ? html("kbd", { "aria-hidden": true }, key) : "", html("span", {}, words),
      isUsual ? html("kbd", { class: "enter", "aria-hidden": true }, "Enter") : "");
  const box = byId("choices");
  box.classList.toggle("many", all.length > 15);
  const rebuilt = update(box, [names, usual, sought], () => [
    ...names.map((name, i) =>
      choice(!sought && i < KEYED_CATEGORIES && `${i + 1}`, userText(name), name === usual,
        () => decide("label", { category: name }))),
    sought && !names.some((name) => name.toLowerCase() === sought.toLowerCase())
      ? choice("", [faint("New: "), userText(sought)], names.length === 0,
        () => decide("label-as-new", { name: sought }))
      : "",
  ]);
  const chosen = rebuilt && box.querySelector(".default");
  if (chosen) box.scrollTop = chosen.offsetTop - box.offsetTop - box.clientHeight / 2;
}

function showLabelling() {
  const { document: latest, last, samples, categories } = view;
  byId("asking").hidden = !latest;
  byId("finished").hidden = !!latest;
  byId("undo").disabled = !last;
  update(byId("last"), last ?? null, () => {
    if (!last) return "Press a number to choose, or Enter to agree with the model.";
    const done = last.category === null ? ["Skipped"] : ["Saved as ", bold(userText(last.category))];
    return [html("span", {}, done, ":"), userText(last.text)];
  });
  if (!latest) return;

  // A guess must not change under a finger that is on its way to Enter.
  if (latest.id !== onScreen.id || !categories.some(({ name }) => name === onScreen.guess)) onScreen = latest;
  const quote = byId("text");
  styled(quote, { height: samples.filter((text) => text.endsWith("…")).length > 2 ? "38vh" : "106px" });
  quote.classList.toggle("long", onScreen.text.reduce((sum, part) => sum + (part.length ?? 0), 0) > LONG_TEXT);
  if (update(quote, [onScreen.id, onScreen.text], () => shaded(onScreen))) quote.scrollTop = 0;
  update(byId("guess"), [onScreen, view.has_model], () => describeGuess(onScreen));
  byId("why").textContent = (onScreen.random ? "Drawn at random" : "Picked because it is hard for the model")
    + (onScreen.rows > 1 ? ` · appears ${grouped(onScreen.rows)} times` : "");
  showChoices();
}

async function undo() {
  if (view.last && (await edit("undo", {}))) byId("text").focus({ preventScroll: true });
}

// Where a layout has no Latin letters, or digits need Shift, the key's place counts.
function keyName({ key, code }) {
  if (/^(Digit|Numpad)\d$/.test(code) && key.length === 1 && key !== "/") return code.at(-1);
  return /^Key.$/.test(code) && /^[^\0-\x7f]$/.test(key) ? code.at(-1).toLowerCase() : key.toLowerCase();
}

addEventListener("keydown", (event) => {
  if (byId("sitting").hidden || byId("editor").open || event.isComposing || event.altKey) return;
  const key = keyName(event);
  const agree = () => byId("choices").querySelector(".default")?.click();
  let act;
  if (event.target === byId("find")) {
    const leave = () => ((byId("find").value = ""), showChoices(), byId("text").focus());
    act = { enter: () => byId("find").value.trim() && agree(), escape: leave }[key];
  } else if (event.ctrlKey || event.metaKey) {
    act = key === "z" && undo;
  } else if (/^[1-9]$/.test(key) && view.categories[key - 1]) {
    act = () => decide("label", { category: view.categories[key - 1].name });
  } else {
    const enter = !event.target.closest("button") && agree;
    act = { enter, s: () => decide("skip", {}), u: undo, "/": () => byId("find").focus() }[key];
  }
  if (!act) return;
  event.preventDefault();
  if (!event.repeat) act();
});

// A button that kept the focus after a click would take the next Enter for itself.
byId("sitting").addEventListener("click", ({ detail, target }) => detail && target.closest("button")?.blur(), true);
byId("find").addEventListener("input", showChoices);
byId("skip").addEventListener("click", once(() => decide("skip", {})));
byId("undo").addEventListener("click", undo);
