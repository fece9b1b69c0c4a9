const AT_FIRST = 24;

const whole = data.shares.filter((each) => !("group" in each)).sort((a, b) => b.share - a.share);
const places = new Map(whole.map((each, place) => [each.label, place]));
const parts = data.shares.filter((each) => "group" in each);

const nameOf = (each, key) => (each[key] === "" ? faint("(blank)") : userText(each[key]));
const highest = (shares) => shares.reduce((most, each) => Math.max(most, each.high), 0.01);
const range = ({ low, high }) => `${(100 * low).toFixed(1)}–${(100 * high).toFixed(1)}%`;

const showFirst = (list, items, draw, noun) => showSome(list, items, draw, AT_FIRST, `Show all ${counted(items.length, noun)}`);

// A row for each share, named by its `key`. A full track stands for the share `scale`.
function bars(shares, key, scale) {
  const span = (kind, from, to) => html("span", {
    class: kind, style: `left: ${(100 * from) / scale}%; width: ${(100 * (to - from)) / scale}%`,
  });
  const row = (each) => {
    const overall = whole[places.get(each.label)];
    return html("tr", { title: counted(each.documents, "document") },
      html("th", { scope: "row" }, nameOf(each, key)),
      html("td", { "aria-hidden": true }, html("div", { class: "track" },
        span("share", 0, each.share), span("interval", each.low, each.high),
        each === overall ? [] : span("whole", overall.share, overall.share))),
      html("td", { class: "number" }, bold(percent(each.share))),
      html("td", { class: "number range" }, range(each)));
  };
  const body = html("tbody", {});
  return [html("table", { class: "bars" }, body), ...showFirst(body, shares, row, key)];
}

// A chart for each label or for each group, all on one scale.
function showPanels(key) {
  const panels = new Map(key === "label" ? whole.map((each) => [each.label, []]) : []);
  for (const each of parts) {
    if (!panels.has(each[key])) panels.set(each[key], []);
    panels.get(each[key]).push(each);
  }
  const scale = highest(data.shares);
  const panel = (shares) => html("div", {},
    html("h3", {}, nameOf(shares[0], key), key === "group" ? faint(` ${counted(shares[0].documents, "document")}`) : []),
    bars(shares.sort((a, b) => places.get(a.label) - places.get(b.label)), key === "label" ? "group" : "label", scale));
  document.querySelector("#groups > .more")?.remove();
  byId("groups").append(...showFirst(byId("panels"), [...panels.values()], panel, key));
  for (const each of byId("views").children) each.setAttribute("aria-pressed", each.value === key);
}

const [largest] = whole;
byId("headline").replaceChildren("About ", html("em", {}, percent(largest.share)), " are ", userText(largest.label));
byId("subject").append(`Of ${counted(largest.documents, "document")}`,
  ...(data.input_count > 0 ? [" in ", ...inputNames(data)] : []),
  ...(data.model_name ? [", as read by ", bold(userText(data.model_name))] : []), ".");
byId("basis").append(largest.checked > 0
  ? `It rests on a spot check of ${counted(largest.checked, "document")}, and holds however good the model is.`
  : "It assumes that each label's texts are like those that the model learnt from.");
byId("whole").append(...bars(whole, "label", highest(whole)));
if (parts.length > 0) {
  for (const each of byId("views").children) each.addEventListener("click", () => showPanels(each.value));
  byId("groups").hidden = false;
  showPanels("label");
}
