const whole = (share) => `${Math.round(100 * share)}%`;

function showAccuracy() {
  const { tests, needed, right, low, high } = view.accuracy;
  const known = right !== undefined;
  byId("learning").hidden = !view.learning;
  byId("point").hidden = !known;
  byId("estimate").className = known ? "" : "unknown";
  update(byId("estimate"), view.accuracy, () =>
    known
      ? [whole(right / tests), html("small", {}, `likely ${whole(low)} to ${whole(high)}`)]
      : "Too early to say");
  styled(byId("range"), known
    ? { low: whole(low), high: whole(high), point: whole(right / tests) }
    : { low: "0%", high: whole(tests / needed) });
  byId("basis").textContent = known
    ? `It agreed with you on ${grouped(right)} of ${counted(tests, "text")} drawn at random, which it had not learnt. More labels narrow the range.`
    : `Every fourth text is drawn at random to test the model. It needs ${needed} of those, and has ${tests}.`;
}

function showDivision() {
  const { categories, rows, estimated, has_model, skipped } = view;
  const totals = categories.map(({ person_rows, model_rows }) => person_rows + model_rows);
  const open = Math.max(0, rows - totals.reduce((sum, total) => sum + total, 0));
  const widest = Math.max(1, ...totals, has_model ? open : 0);
  const part = (look, count) => styled(html("span", { class: look }), { width: `${(100 * count) / widest}%` });
  const row = (name, count, ...parts) => [
    html("span", {}, name),
    html("span", { class: "count" }, estimated ? whole(count / rows) : `${grouped(count)} · ${whole(count / rows)}`),
    html("span", { class: "bar" }, parts),
  ];
  byId("division-title").textContent = `How the ${grouped(rows)} texts divide`;
  update(byId("legend"), estimated, () => [
    html("span", { class: "person" }, "Your labels"),
    html("span", { class: "model" }, estimated ? "The model’s, from a sample" : "The model’s guesses"),
  ]);
  const counts = categories.map(({ name, person_rows, model_rows }) => [name, person_rows, model_rows]);
  update(byId("shares"), [counts, has_model], () => [
    ...counts.map(([name, person, model]) =>
      html("li", {}, button({}, () => openEditor(name),
        row([userText(name), html("span", { class: "edit" }, "Edit")], person + model,
          part("person", person), part("model", model))))),
    has_model && open >= rows / 200
      ? html("li", {}, html("div", {}, row(faint(skipped ? "Skipped, or no guess" : "No guess yet"), open, part("open", open))))
      : "",
  ]);
  byId("unskip").hidden = skipped === 0;
  byId("unskip").textContent = `Bring back ${grouped(skipped)} skipped`;
}

function showProgress() {
  showAccuracy();
  showDivision();
}

byId("unskip").addEventListener("click", () => edit("unskip", {}));
