const MISTAKES_AT_FIRST = 8;
const WEAKEST_PULL = 12;

// A pull above 0 is toward the wrong answer or, where a tag was only missed, toward that tag.
function quote(mistake) {
  const lookOf = (pull) => Math.abs(pull) >= WEAKEST_PULL && (pull > 0 === "predicted" in mistake ? "wrong" : "right");
  return html("blockquote", { dir: "auto" }, mistake.text.length > 0 ? shaded(mistake, lookOf) : faint("(no text)"));
}

function describeMistake({ label, predicted, confidence }) {
  const missed = label !== undefined && html("mark", { class: "right" }, userText(label));
  const given = predicted !== undefined
    && [html("mark", { class: "wrong" }, userText(predicted)), ` with confidence ${percent(confidence)}`];
  if (!data.tagger) return ["Labelled ", missed, ", taken for ", ...given];
  if (!given) return ["Missed ", missed];
  return ["Wrongly given ", ...given, ...(missed ? ["; missed ", missed] : [])];
}

function mistakeItem(mistake) {
  const verdict = html("p", { class: "verdict" },
    html("span", {}, describeMistake(mistake), mistake.reason ? `; left empty (${mistake.reason})` : ""),
    userText(mistake.source));
  return html("li", {}, verdict, mistake.text ? quote(mistake) : "");
}

function showMistakes() {
  const { mistakes } = data;
  const note = byId("mistakes-note");
  if (mistakes.length === 0) {
    note.append("Nowhere: it made no mistakes.");
    return;
  }
  note.append("These are worth a look, since it is often the label that is wrong. ");
  if (data.quotes_text && !data.held_out)
    note.append("Words that pull ", html("mark", { class: "right", style: "--heat: 0.3" }, data.tagger ? "the right way" : "toward the label"),
      " have a solid line, and those that pull ",
      html("mark", { class: "wrong", style: "--heat: 0.3" }, data.tagger ? "the wrong way" : "toward the answer"),
      " a dotted one; a deeper shade pulls harder.");
  if (!data.quotes_text) note.append("Their text is left out.");
  const more = `Show ${mistakes.length - MISTAKES_AT_FIRST} more`;
  byId("mistakes").after(...showSome(byId("mistakes"), mistakes, mistakeItem, MISTAKES_AT_FIRST, more));
}
