const MISTAKES_AT_FIRST = 8;
const WEAKEST_PULL = 12;

// `text` alternates a string and its pull: up to 100 toward the wrong answer, or -100 toward the label.
// Where a tag was only missed, the pull is toward that tag.
function shaded({ text, cut_before, cut_after, predicted }) {
  const quote = html("blockquote", { dir: "auto" }, cut_before ? faint("… ") : "");
  for (let i = 0; i < text.length; i += 2) {
    const [words, pull] = [visible(text[i]), predicted === undefined ? -text[i + 1] : text[i + 1]];
    const look = { class: pull > 0 ? "wrong" : "right", style: `--heat: ${Math.abs(pull) / 100}` };
    quote.append(Math.abs(pull) < WEAKEST_PULL ? words : html("mark", look, words));
  }
  quote.append(cut_after ? faint(" …") : "", text.length === 0 ? faint("(no text)") : "");
  return quote;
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
  return html("li", {}, verdict, mistake.text ? shaded(mistake) : "");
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
  const more = byId("all-mistakes");
  const show = (count) => {
    byId("mistakes").replaceChildren(...mistakes.slice(0, count).map(mistakeItem));
    more.hidden = count >= mistakes.length;
  };
  more.textContent = `Show ${mistakes.length - MISTAKES_AT_FIRST} more`;
  more.addEventListener("click", () => show(mistakes.length));
  show(MISTAKES_AT_FIRST);
}
