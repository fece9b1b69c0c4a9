const FEW_DOCUMENTS = 100;

function figure(title, value, meaning) {
  return html("section", { class: "figure" },
    html("h2", {}, title), html("strong", {}, value), html("p", {}, meaning));
}

// The first goal that asks more than answering everything gives.
function headlineGoal() {
  const reachable = data.coverage.filter((goal) => goal.answered > 0);
  return reachable.find((goal) => goal.precision >= 0.95 && goal.precision > data.accuracy)
    ?? reachable.at(-1) ?? data.coverage[0];
}

function showFigures() {
  const goal = headlineGoal();
  const guessing = percent(data.commonest_support / data.documents);
  const points = (100 * data.calibration_error).toFixed(1);
  byId("figures").append(
    figure("Accuracy", percent(data.accuracy),
      `Always guessing the commonest label would get ${guessing}.`),
    figure("Macro-F1", percent(data.macro_f1),
      "A score in which small classes count as much as large ones."),
    figure("Handled alone", percent(goal.answered),
      `of documents, if ${100 * goal.precision}% of its answers must be right.`),
    figure("Confidence error", `${points} pts`,
      "The usual gap between how sure it is and how often it is right."));
}

function showNotices() {
  const notice = (...children) => byId("notices").append(html("p", { class: "notice" }, ...children));
  if (data.quotes_text)
    notice(bold(`This page quotes ${counted(data.mistakes.length, "document")}.`),
      " Share it as you would share them, or make it again with ", html("code", {}, "--no-text"), ".");
  if (data.documents < FEW_DOCUMENTS)
    notice(`With only ${counted(data.documents, "document")} to test on, these figures are rough.`);
  if (data.rehearsed)
    notice(`This is far above the ${percent(data.model.expected_accuracy)} that the model expects. `,
      "If it learnt from these documents, the figures flatter it.");
  const strangers = data.classes.filter((each) => !each.learnt);
  if (strangers.length > 0)
    notice(`The model never learnt ${counted(strangers.length, "label")} found here, such as `,
      bold(userText(strangers[0].label)), ". Those documents count as mistakes.");
}

function showSettings() {
  const { model } = data;
  const expected = model.expected_accuracy;
  const facts = {
    ...model.options,
    terms: grouped(model.terms),
    ...(typeof expected === "number" && { "expected accuracy": percent(expected) }),
    bagwise: data.version,
  };
  for (const [name, value] of Object.entries(facts))
    byId("settings").append(html("div", {}, html("dt", {}, name), html("dd", {}, value)));
}

function showSummary() {
  const { model } = data;
  document.title = `${visible(model.name)}: bagwise report`;
  byId("headline").replaceChildren(
    "The model labels ", html("em", {}, percent(data.accuracy)), " of documents correctly");
  const inputs = data.inputs.flatMap((name, i) =>
    [i > 0 ? ", " : "", name === "-" ? "standard input" : bold(userText(name))]);
  const others = data.input_count - data.inputs.length;
  byId("subject").append(
    bold(userText(model.name)),
    ` learnt ${counted(model.classes, "class")} from ${counted(model.documents, "document")}. Tested on `,
    ...(inputs.length > 0 ? inputs : ["standard input"]),
    others > 0 ? ` and ${grouped(others)} more` : "",
    `, it got ${grouped(data.right)} of ${grouped(data.documents)} right.`);
  showNotices();
  showFigures();
  showSettings();
}
