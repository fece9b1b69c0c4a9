// Users' text reaches the page only as text nodes, never as markup.
const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}
const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Controls and direction overrides are shown, not obeyed.
const visible = (text) =>
  text.replace(/[\0-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, "\ufffd");
const userText = (text) => html("bdi", {}, visible(text));
const bold = (...children) => html("b", {}, ...children);
const faint = (...children) => html("span", { class: "faint" }, ...children);

// teach's content security policy allows no style attribute.
function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(`--${name}`, value);
  return node;
}

function button(attributes, act, ...children) {
  const node = html("button", { type: "button", ...attributes }, ...children);
  node.addEventListener("click", act);
  return node;
}

// `text` alternates a string and its pull, from -100 to 100. `lookOf` gives a pull's class, or none.
function shaded({ text, cut_before, cut_after }, lookOf) {
  const parts = [cut_before ? faint("… ") : ""];
  for (let i = 0; i < text.length; i += 2) {
    const [words, look] = [visible(text[i]), lookOf(text[i + 1])];
    parts.push(look ? styled(html("mark", { class: look }, words), { heat: Math.abs(text[i + 1]) / 100 }) : words);
  }
  return [...parts, cut_after ? faint(" …") : ""];
}

// Fills `list` with the first few items, and returns a button for the rest if there are any.
function showSome(list, items, draw, few, words) {
  list.replaceChildren(...items.slice(0, few).map(draw));
  const more = button({ class: "more" }, () => {
    for (const item of items.slice(few)) list.append(draw(item));
    more.remove();
  }, words);
  return items.length > few ? [more] : [];
}

const ratio = (part, whole) => (whole > 0 ? part / whole : NaN);
const grouped = (number) => number.toLocaleString("en-US");
const counted = (number, noun) =>
  `${grouped(number)} ${noun}${number === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;

// 0% and 100% are kept for when they are exact.
function percent(share) {
  if (Number.isNaN(share)) return "–";
  if (share === 0 || share === 1) return `${100 * share}%`;
  if (share >= 0.9995) return ">99.9%";
  return share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

function inputNames({ inputs, input_count }) {
  const names = inputs.flatMap((name, i) =>
    [i > 0 ? ", " : "", name === "-" ? "standard input" : bold(userText(name))]);
  return [...names, input_count > inputs.length ? ` and ${grouped(input_count - inputs.length)} more` : ""];
}

// `describe` gives what to say about the spot under the pointer, or nothing.
function addTip(node, describe) {
  const tip = byId("tip");
  const show = (event) => {
    const content = describe(event);
    tip.hidden = !content;
    if (!content) return;
    tip.replaceChildren(...content);
    tip.style.left = "0";
    const left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20);
    tip.style.left = `${Math.max(4, left)}px`;
    tip.style.top = `${event.clientY - tip.offsetHeight - 10}px`;
  };
  node.addEventListener("pointermove", show);
  node.addEventListener("pointerdown", show);
  node.addEventListener("pointerleave", () => (tip.hidden = true));
}

function onDrag(node, move) {
  node.addEventListener("pointerdown", move);
  node.addEventListener("pointermove", (event) => event.buttons && move(event));
}

// Drawing at the real width keeps labels legible on a narrow screen.
function drawToFit(node, draw) {
  let width = node.clientWidth;
  draw(width);
  new ResizeObserver(() => {
    if (node.clientWidth !== width) requestAnimationFrame(() => draw((width = node.clientWidth)));
  }).observe(node);
}
