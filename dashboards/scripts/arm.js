
let parsed;

/** The study's trials and arms. They are parsed when first needed, which the first page never does. */
function study() {
  if (!parsed) {
    parsed = JSON.parse(document.getElementById("data").textContent);
    const rows = ({ columns, data }) => data.map((row) => Object.fromEntries(columns.map((name, at) => [name, row[at]])));
    parsed.arms = new Map(rows(parsed.arms).map((arm) => [arm.arm, arm]));
    parsed.trials = rows(parsed.trials).map((trial) => ({ ...parsed.arms.get(trial.arm), ...trial }));
    for (const name of ["verdicts", "confusions", "changes"]) parsed[name] = Map.groupBy(rows(parsed[name]), (row) => row.arm);
  }
  return parsed;
}

function table(heads, rows) {
  const cells = (tag, row) => make("tr", {}, row.map((cell) => make(tag, {}, cell)));
  return make("table", {}, cells("th", heads), rows.map((row) => cells("td", row)));
}

/** One arm's evidence: its trials, how they learned, and what they got right and wrong. */
function showArm(name) {
  const { arms, trials, metrics, metric, testSets, verdicts, confusions, changes, thumbnails, learning, colours } = study();
  const dialog = document.getElementById("arm");
  const own = trials.filter((trial) => trial.arm === name);
  const scores = ["val", ...testSets].map((split) => `${split}_${metric}`);
  const curves = make("div", { className: "figure", style: "height: 270px" });
  const points = (share) => `${share < 0 ? "−" : "+"}${Math.abs(100 * share).toFixed(1)}`;
  const parts = [make("h2", {}, arms.get(name).words)];

  for (const row of verdicts.get(name) ?? []) {
    const interval = row.seeds > 1 ? ` (${points(row.low)} to ${points(row.high)})` : "";
    const tag = make("span", { className: `tag ${row.verdict}` }, row.verdict.replace("_", " "));
    parts.push(make("p", {}, tag, ` ${points(row.effect)} points${interval} on “${row.test_set}”, against ${arms.get(row.baseline_arm).words}.`));
  }
  const rows = own.map((trial) => [trial.seed, trial.fold, ...scores.map((key) => percent(trial[key])), trial.seconds?.toFixed(1) ?? "", trial.error ?? trial.status]);
  parts.push(make("h3", {}, "Trials"), table(["Seed", "Fold", ...scores.map((key) => metrics[key]), "Seconds", "Status"], rows));

  const baseline = verdicts.get(name)?.[0].baseline_arm;
  const traces = [baseline, name].flatMap((arm) =>
    trials.filter((trial) => trial.arm === arm && learning[trial.trial]).map((trial, at) => ({
      x: learning[trial.trial].map((_, place, all) => Math.round(((place + 1) * trial.steps) / all.length)),
      y: learning[trial.trial],
      mode: "lines",
      name: plain(trial.words),
      legendgroup: arm,
      showlegend: at === 0,
      line: { color: colours[trial.source], width: 1.2 },
    })),
  );
  if (traces.length) parts.push(make("h3", {}, "Learning curves"), curves);

  for (const testSet of testSets) {
    const on = testSets.length > 1 ? ` on “${testSet}”` : "";
    const cells = (confusions.get(name) ?? []).filter((row) => row.test_set === testSet);
    const labels = [...new Set(cells.flatMap((row) => [row.label, row.predicted]))].sort();
    const count = (label, said) => cells.find((row) => row.label === label && row.predicted === said)?.images.toFixed(1) ?? "";
    if (cells.length) {
      const matrix = labels.map((label) => [label, ...labels.map((said) => count(label, said))]);
      parts.push(make("h3", {}, `Confusions${on}, in images for each seed`), table(["True ↓, predicted →", ...labels], matrix));
    }
    for (const [verb, sign] of [["fixed", 1], ["broke", -1]]) {
      const images = (changes.get(name) ?? []).filter((row) => row.test_set === testSet && row.change * sign > 0);
      const cards = images.map((row) =>
        make("figure", { title: row.image },
          thumbnails[row.image] ? make("img", { src: thumbnails[row.image], alt: "" }) : null,
          make("figcaption", {}, `${row.label} ${points(row.change).replace(".0", "")}`, make("br"), row.image.split("/").at(-1))),
      );
      if (cards.length) parts.push(make("h3", {}, `Test images that the synthetic ones ${verb} most${on}`), make("div", { className: "sheet" }, cards));
    }
  }
  if (changes.has(name)) parts.push(make("p", { className: "aside" }, "Each number is the change in how often that image is got right, in points over the seeds."));
  dialog.querySelector(".js-plotly-plot") && Plotly.purge(dialog.querySelector(".js-plotly-plot"));
  dialog.lastElementChild.replaceChildren(...parts);
  dialog.showModal();
  curves.dataset.name = "Learning curves";
  if (traces.length) {
    draw(curves, traces, { ...LAYOUT, xaxis: { title: { text: "Step" } }, yaxis: { title: { text: "Training loss" }, type: "log", exponentformat: "power", dtick: 1 } });
  }
}
