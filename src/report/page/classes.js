const CLASSES_AT_FIRST = 20;

for (const each of data.classes) each.terms = [];
for (const [index, term] of data.terms) data.classes[index].terms.push(term);

// A tagger's precision and recall are those of its policy already.
const showsDelivered = "answered" in data && !data.tagger;

const classColumns = [
  { title: data.tagger ? "Tag" : "Class", value: (each) => each.label },
  { title: "Documents", value: (each) => each.support, format: grouped },
  { title: "Precision", value: (each) => ratio(each.right, each.predicted), format: percent },
  { title: "Recall", value: (each) => ratio(each.right, each.support), format: percent },
  ...(showsDelivered ? [
    { title: "Delivered", value: (each) => ratio(each.given_right, each.given), format: percent },
    { title: "Caught", value: (each) => ratio(each.given_right, each.support), format: percent },
  ] : []),
  { title: "F1", value: (each) => ratio(2 * each.right, each.support + each.predicted), format: percent },
];

// The auto method marks a text's edges with <start> and <end>.
function termChip(term) {
  const [, start, words, end] = term.match(/^(<start> )?(.*?)( <end>)?$/s);
  const place = start && end ? "is just " : start ? "starts with " : end ? "ends with " : "";
  const marked = place && data.model.method === "auto";
  return html("span", { class: "chip" }, marked ? [faint(place), userText(words)] : userText(term));
}

function classRow(each) {
  const numbers = classColumns.slice(1).map(({ value, format }) =>
    html("td", { class: "number" }, format(value(each))));
  const f1 = classColumns.at(-1).value(each) || 0;
  numbers.at(-1).append(html("span", { class: "meter", style: `--fill: ${100 * f1}%` }));
  const terms = each.terms.map(termChip);
  return html("tr", {}, html("th", { scope: "row" }, userText(each.label)), numbers,
    html("td", { class: "terms" }, each.learnt ? terms : faint("not in the model")));
}

// Classes with no figure come last either way.
function compareClasses(column, direction) {
  const collator = new Intl.Collator(undefined, { numeric: true });
  return (one, other) => {
    const [a, b] = [column.value(one), column.value(other)];
    if (!column.format) return direction * collator.compare(a, b);
    return Number.isNaN(a) || Number.isNaN(b) ? Number.isNaN(a) - Number.isNaN(b) : direction * (a - b);
  };
}

function showClasses() {
  const table = byId("classes");
  const more = byId("all-classes");
  // Most of a tagger's worst tags are just rare, so there the commonest come first.
  const [column, direction] = data.tagger ? [classColumns[1], -1] : [classColumns.at(-1), 1];
  const view = { column, direction, all: data.classes.length <= CLASSES_AT_FIRST };
  const redraw = () => {
    const wanted = byId("filter").value.trim().toLowerCase();
    const matching = data.classes
      .filter((each) => [each.label, ...each.terms].some((text) => text.toLowerCase().includes(wanted)))
      .sort(compareClasses(view.column, view.direction));
    const shown = view.all ? matching : matching.slice(0, CLASSES_AT_FIRST);
    table.tBodies[0].replaceChildren(...shown.map(classRow));
    more.hidden = shown.length === matching.length;
    more.textContent = `Show all ${grouped(matching.length)} ${data.tagger ? "tags" : "classes"}`;
    classColumns.forEach((column, i) => {
      if (column !== view.column) heads[i].removeAttribute("aria-sort");
      else heads[i].setAttribute("aria-sort", view.direction > 0 ? "ascending" : "descending");
    });
  };
  const heads = classColumns.map((column) => {
    const sort = () => {
      view.direction = column === view.column ? -view.direction : 1;
      view.column = column;
      redraw();
    };
    return html("th", { scope: "col", class: column.format ? "number" : "" }, button({}, sort, column.title));
  });
  table.tHead.append(html("tr", {}, heads, html("th", { scope: "col", class: "terms" }, "Top terms")));
  more.addEventListener("click", () => {
    view.all = true;
    redraw();
  });
  byId("filter").hidden = view.all;
  byId("filter").addEventListener("input", redraw);
  if (showsDelivered)
    byId("classes-note").append("Delivered and Caught are the precision and recall of only the labels that it gave. ");
  if (data.hidden_classes > 0)
    byId("classes-note").append(`This page leaves out the ${grouped(data.hidden_classes)} smallest classes, `
      + "though the figures at the top count them.");
  redraw();
}
