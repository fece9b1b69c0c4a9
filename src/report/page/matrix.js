// Where the labelled grid cannot hold every class, it is a window that slides over a map of them all.
const WIDEST_WINDOW = 18;
const SMALLEST_CELL = 26;
const LARGEST_CLUSTER = 6;

const cellKey = (truth, answer) => truth * data.classes.length + answer;
const wrongCells = new Map(data.confusions.map(([truth, answer, n]) => [cellKey(truth, answer), n]));
const cellCount = (truth, answer) =>
  truth === answer ? data.classes[truth].right : wrongCells.get(cellKey(truth, answer)) ?? 0;
const worstShare = data.confusions.reduce(
  (worst, [truth, , n]) => Math.max(worst, n / data.classes[truth].row), 0.1);

// From 0 to 1. The root lets rare mistakes show beside common ones.
function heat(truth, answer) {
  const share = cellCount(truth, answer) / data.classes[truth].row;
  return truth === answer ? share : Math.sqrt(share / worstShare);
}

function describeCell(truth, answer) {
  const { label, support } = data.classes[truth];
  const n = cellCount(truth, answer);
  return [`${grouped(n)} of ${grouped(support)} `, bold(userText(label)),
    ...(truth === answer ? [" right"] : [" taken for ", bold(userText(data.classes[answer].label))])];
}

// Joins the classes that are most often confused into small clusters, and puts the worst first.
function clusteredOrder(indices) {
  const clusterOf = new Map(indices.map((i) => [i, { members: [i], mistakes: 0 }]));
  for (const [truth, answer, n] of data.confusions) {
    const [one, other] = [clusterOf.get(truth), clusterOf.get(answer)];
    if (one !== other) {
      if (one.members.length + other.members.length > LARGEST_CLUSTER) continue;
      one.members.push(...other.members);
      one.mistakes += other.mistakes;
      for (const i of other.members) clusterOf.set(i, one);
    }
    one.mistakes += n;
  }
  const density = (cluster) => cluster.mistakes / cluster.members.length;
  return [...new Set(clusterOf.values())]
    .sort((a, b) => density(b) - density(a))
    .flatMap((cluster) => cluster.members);
}

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 2 });

function gridCell(n, kind, warmth, share, roomy, description) {
  if (n === 0) return html("td", {});
  const cell = html("td", { class: kind, style: `--heat: ${Math.min(warmth, 1)}` },
    roomy || n < 1000 ? grouped(n) : compact.format(n), roomy ? html("small", {}, percent(share)) : "");
  addTip(cell, description);
  return cell;
}

function gridRow(truth, shown, partial, roomy) {
  const { label, row: support } = data.classes[truth];
  const cells = shown.map((answer) => {
    const n = cellCount(truth, answer);
    return gridCell(n, truth === answer ? "right" : "wrong", heat(truth, answer), n / support, roomy,
      () => describeCell(truth, answer));
  });
  if (partial) {
    const rest = shown.reduce((left, answer) => left - cellCount(truth, answer), support);
    cells.push(gridCell(rest, "wrong", Math.sqrt(rest / support / worstShare), rest / support, roomy,
      () => [`${grouped(rest)} of ${grouped(support)} taken for classes outside this window`]));
  }
  return html("tr", {}, html("th", { scope: "row", title: visible(label) }, userText(label)), cells);
}

// In pixels, beside the row labels.
function roomForCells() {
  const width = byId("matrix").clientWidth;
  return width - (innerWidth > 640 ? 165 : 110);
}

function drawGrid(shown, partial) {
  const columns = shown.map((i) => data.classes[i].label).concat(partial ? ["(all others)"] : []);
  const size = Math.floor(roomForCells() / columns.length) - 2;
  const roomy = size >= 72;
  const heads = columns.map((label) => html("th", { scope: "col", title: visible(label) }, userText(label)));
  byId("matrix").replaceChildren(
    html("table", { class: roomy ? "roomy" : "", style: `--cell: ${Math.max(24, Math.min(size - 2 * roomy, 120))}px` },
      html("thead", {}, html("tr", {}, html("th", { class: "corner" }, "answer →\ntrue label ↓"), heads)),
      html("tbody", {}, shown.map((truth) => gridRow(truth, shown, partial, roomy)))));
}

// Returns the frame that marks the window.
function drawMap(order) {
  const count = order.length;
  const placeOf = new Map(order.map((index, place) => [index, place]));
  const map = svg("svg", { viewBox: `0 0 ${count} ${count}`, role: "img", "aria-label": "All classes" });
  const size = Math.max(1, count / 100);
  const cells = [...order.map((i) => [i, i]), ...data.confusions.slice().reverse()];
  for (const [truth, answer] of cells.filter(([t, a]) => cellCount(t, a) > 0))
    map.append(svg("rect", {
      class: truth === answer ? "right" : "wrong", opacity: 0.15 + 0.85 * heat(truth, answer),
      x: placeOf.get(answer) - (size - 1) / 2, y: placeOf.get(truth) - (size - 1) / 2, width: size, height: size,
    }));
  const frame = svg("rect", { class: "frame" });
  map.append(frame);
  byId("map").append(map);
  return frame;
}

function showGridAndMap(occurring) {
  const slider = byId("window");
  const order = clusteredOrder(occurring);
  const frame = drawMap(order);
  const redraw = () => {
    const fitting = Math.floor(roomForCells() / SMALLEST_CELL);
    const whole = order.length <= Math.max(fitting, 4);
    byId("overview").hidden = byId("window-note").hidden = whole;
    byId("commonest").className = whole ? "" : "brief";
    if (whole) return drawGrid(occurring, false);
    const size = Math.max(3, Math.min(fitting - 1, WIDEST_WINDOW));
    slider.max = order.length - size;
    const first = slider.valueAsNumber;
    fill(frame, { x: first, y: first, width: size, height: size }, []);
    drawGrid(order.slice(first, first + size), true);
  };
  const placesAt = (event) => {
    const box = byId("map").getBoundingClientRect();
    return [(event.clientY - box.top) / box.height, (event.clientX - box.left) / box.width]
      .map((share) => Math.max(0, Math.min(order.length - 1, Math.floor(share * order.length))));
  };
  byId("overview-title").textContent = `All ${grouped(order.length)} classes`;
  slider.addEventListener("input", redraw);
  onDrag(byId("map"), (event) => {
    slider.value = placesAt(event)[0] - frame.getAttribute("width") / 2;
    redraw();
  });
  addTip(byId("map"), (event) => {
    const [truth, answer] = placesAt(event).map((place) => order[place]);
    return cellCount(truth, answer) > 0 && describeCell(truth, answer);
  });
  drawToFit(byId("matrix"), redraw);
}

function showMatrix() {
  showGridAndMap([...data.classes.keys()]
    .filter((i) => data.classes[i].row + data.classes[i].predicted > 0));
  if (data.hidden_confusions > 0)
    byId("matrix-note").append(` It leaves out ${counted(data.hidden_confusions, "rarer mix-up")}.`);
  const listed = Math.max(6, Math.min(data.classes.length, 12));
  const items = data.confusions.slice(0, listed).map(([truth, answer, n]) =>
    html("li", {},
      html("span", {}, userText(data.classes[truth].label), faint(" taken for "), userText(data.classes[answer].label)),
      bold(grouped(n))));
  byId("commonest").append(...(items.length > 0 ? items : [html("li", {}, "None.")]));
}
