// Axes in percent. x runs from 0 to 1, and y from `floor` to 1.
function plot({ width, height, floor, steps, xTitle, yTitle, description }) {
  const [left, right, top, bottom] = [62, width - 18, 16, height - 44];
  const x = (share) => left + share * (right - left);
  const y = (share) => bottom - ((share - floor) / (1 - floor)) * (bottom - top);
  const root = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description });
  const label = (text, attributes) =>
    root.append(svg("text", { "text-anchor": "middle", ...attributes }, text));
  const tick = (share) => `${+(100 * share).toFixed(1)}%`;
  for (let i = 0; i <= steps; i++) {
    const level = floor + (i / steps) * (1 - floor);
    root.append(svg("line", { class: "grid", x1: left, x2: right, y1: y(level), y2: y(level) }));
    label(tick(level), { x: left - 8, y: y(level) + 4, "text-anchor": "end" });
  }
  for (let i = 0; i <= 5; i++) label(tick(i / 5), { x: x(i / 5), y: bottom + 18 });
  label(xTitle, { x: x(0.5), y: height - 4 });
  label(yTitle, { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)` });
  const path = (points) => `M${points.map(([a, b]) => `${x(a)} ${y(b)}`).join("L")}`;
  const shareAt = (event) => (event.clientX - root.getBoundingClientRect().left - left) / (right - left);
  return { root, x, y, path, shareAt };
}

// `share` is of the documents that are answered or, for a tagger, of the true tags that are found.
const cutoffs = data.curve.map(([confidence, answered, right]) => ({
  confidence, answered, precision: right / answered,
  share: data.tagger ? right / Math.max(data.true_labels, 1) : answered / data.documents,
}));

function drawCurve(width, chosen) {
  // The first few answers make a noisy precision, which should not set the scale.
  const settled = cutoffs.filter((each) => each.share >= 0.05 || each === cutoffs.at(-1));
  const lowest = Math.min(...settled.map((each) => each.precision));
  const floor = [0.99, 0.975, 0.95, 0.9, 0.75, 0.5].find((level) => level < lowest) ?? 0;
  const chart = plot({
    width, height: 280, floor, steps: 5, xTitle: data.tagger ? "True tags found" : "Documents answered",
    yTitle: "Answers that are right", description: "Precision against how much it answers",
  });
  const points = cutoffs.map((each) => [each.share, Math.max(each.precision, floor)]);
  const [share, level] = points[chosen];
  const under = [[0, floor], [0, points[0][1]], ...points.slice(0, chosen + 1), [share, floor]];
  chart.root.append(
    svg("path", { class: "area", d: chart.path(under) }),
    svg("path", { class: "guide", d: chart.path([[0, level], [share, level], [share, floor]]) }),
    svg("path", { class: "line", d: chart.path(points) }),
    svg("circle", { class: "dot", cx: chart.x(share), cy: chart.y(level), r: 6.5 }));
  byId("curve").replaceChildren(chart.root);
  return chart;
}

function describeCutoff({ confidence, answered, share, precision }) {
  const left = answered < data.documents ? grouped(data.documents - answered) : "none";
  byId("trade").replaceChildren(...(data.tagger
    ? ["It finds ", bold(percent(share)), " of the true tags, and ", bold(percent(precision)), " of the tags that it gives are right."]
    : ["It answers ", bold(percent(share)), " of documents and gets ", bold(percent(precision)), ` right, leaving ${left} for a person.`]));
  byId("option").textContent = `--min-confidence ${confidence}`;
  byId("copy").textContent = "Copy";
}

async function copyOption() {
  getSelection().selectAllChildren(byId("option"));
  try {
    await navigator.clipboard.writeText(byId("option").textContent);
    byId("copy").textContent = "Copied";
  } catch {
    byId("copy").textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl-C";
  }
}

function nearest(share) {
  const gaps = cutoffs.map((each) => Math.abs(each.share - share));
  return gaps.indexOf(Math.min(...gaps));
}

function showCurve() {
  if (cutoffs.length === 0) {
    byId("picker").hidden = true;
    byId("curve").append("None: the model knows no term in these documents.");
    return;
  }
  const slider = byId("threshold");
  const indexOf = (goal) => cutoffs.findIndex((each) => each.confidence === goal.min_confidence);
  const goals = data.coverage.map((goal) => ({
    index: indexOf(goal),
    button: html("button", { type: "button" }, `${100 * goal.precision}% right`),
  }));
  let chart;
  let pressed = goals[data.coverage.indexOf(headlineGoal())];
  let chosen = pressed.index >= 0 ? pressed.index : cutoffs.length - 1;
  if (data.tagger) chosen = nearest(data.recall);
  const redraw = () => {
    chart = drawCurve(byId("curve").clientWidth, chosen);
    describeCutoff(cutoffs[chosen]);
    slider.setAttribute("aria-valuetext", percent(cutoffs[chosen].share));
    for (const goal of goals)
      goal.button.setAttribute("aria-pressed", goal === pressed && goal.index === chosen);
  };
  const choose = (share, index = nearest(share)) => {
    chosen = index;
    slider.value = 100 * share;
    redraw();
  };
  for (const goal of goals) {
    goal.button.disabled = goal.index < 0;
    goal.button.addEventListener("click", () => {
      pressed = goal;
      choose(cutoffs[goal.index].share, goal.index);
    });
    byId("goals").append(goal.button);
  }
  slider.value = 100 * cutoffs[chosen].share;
  slider.addEventListener("input", () => choose(slider.value / 100));
  onDrag(byId("curve"), (event) => choose(chart.shareAt(event)));
  byId("copy").addEventListener("click", copyOption);
  drawToFit(byId("curve"), redraw);
}

// The 95% Wilson interval of a bin's accuracy.
function wilson({ documents: n, accuracy: p }) {
  const z = 1.96;
  const spread = z * Math.sqrt(n * p * (1 - p) + (z * z) / 4);
  return [-spread, spread].map((offset) => (n * p + (z * z) / 2 + offset) / (n + z * z));
}

function drawReliability(width, bins) {
  const chart = plot({
    width, height: Math.min(width, 350), floor: 0, steps: 5, xTitle: "How sure it was",
    yTitle: "How often it was right", description: "Accuracy against confidence",
  });
  const largest = Math.max(...bins.map((bin) => bin.documents));
  const whiskers = bins.map((bin) =>
    svg("path", { class: "whisker", d: chart.path(wilson(bin).map((end) => [bin.confidence, end])) }));
  chart.root.append(svg("path", { class: "guide", d: chart.path([[0, 0], [1, 1]]) }), ...whiskers);
  for (const bin of bins.slice().sort((a, b) => b.documents - a.documents)) {
    const dot = svg("circle", {
      class: bin.documents < 10 ? "dot few" : "dot", cx: chart.x(bin.confidence),
      cy: chart.y(bin.accuracy), r: 3 + 11 * Math.sqrt(bin.documents / largest),
    });
    addTip(dot, () => [
      `${counted(bin.documents, "answer")}: ${percent(bin.confidence)} sure, ${percent(bin.accuracy)} right`]);
    chart.root.append(dot);
  }
  byId("reliability").replaceChildren(chart.root);
}

function showReliability() {
  const bins = data.calibration.filter((bin) => bin.documents > 0);
  const total = (value) => bins.reduce((sum, bin) => sum + value(bin) * bin.documents, 0);
  const [claimed, right] = ["confidence", "accuracy"].map((key) => total((bin) => bin[key]) / total(() => 1));
  const excess = claimed - right;
  let verdict = "Only roughly.";
  if (data.documents < FEW_DOCUMENTS) verdict = "There are too few documents to tell.";
  else if (data.calibration_error < 0.03) verdict = "Yes.";
  else if (data.calibration_error < 0.05) verdict = "Mostly.";
  else if (Math.abs(excess) > data.calibration_error / 2)
    verdict = excess > 0 ? "It is too sure of itself." : "It is better than it thinks.";
  byId("trust").append(bold(verdict),
    ` On average it was ${percent(claimed)} sure, and ${percent(right)} right.`);
  drawToFit(byId("reliability"), (width) => drawReliability(width, bins));
}
