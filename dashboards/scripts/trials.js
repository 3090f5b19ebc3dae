
const MOST_ROWS = 200;

/** Text that a spreadsheet would run as a formula gets an apostrophe in front. */
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(/^(?!-[\d.]*$)(?=[-+=@\t\r])/, "'").replaceAll('"', '""')}"`;
}

function showTrials(section) {
  const { trials, axes, metric, metrics, testSets } = study();
  const extra = (key) => (trials.some((trial) => trial[key]) ? [key] : []);
  const scores = ["val", ...testSets].map((split) => `${split}_${metric}`);
  const columns = [...new Set(["source", ...varying(trials), "seed", ...extra("fold"), ...scores, "seconds", "status", ...extra("error")])];
  const text = (key, value) => (value === null ? "" : scores.includes(key) ? percent(value) : key === "seconds" ? value.toFixed(1) : shown(key, value));

  function sorted() {
    const { key, sign } = chosen.order ?? {};
    const compare = (a, b) => (a === null) - (b === null) || (a < b ? -sign : a > b ? sign : 0);
    return key ? filtered().toSorted((a, b) => compare(a[key], b[key])) : filtered();
  }

  function redraw() {
    const rows = sorted();
    const heads = columns.map((key) => {
      const sign = chosen.order?.key === key ? chosen.order.sign : 0;
      const onclick = () => {
        chosen.order = { key, sign: sign ? -sign : key in metrics ? -1 : 1 };
        remember();
        redraw();
      };
      return make("th", { ariaSort: ["descending", "none", "ascending"][sign + 1] }, make("button", { className: "link", onclick }, metrics[key] ?? key));
    });
    const body = rows.slice(0, MOST_ROWS).map((row) => make("tr", { onclick: () => showArm(row.arm) }, columns.map((key) => make("td", {}, text(key, row[key])))));
    section.querySelector("table").replaceChildren(make("tr", {}, heads), ...body);
    section.querySelector("#count").textContent = rows.length > MOST_ROWS ? `The first ${MOST_ROWS} of ${rows.length} rows.` : `${rows.length} rows.`;
  }

  section.querySelector("#download").onclick = () => {
    const all = [...new Set(["trial", "status", "seed", "fold", ...axes, "n_real", "n_synthetic", ...Object.keys(metrics), "error"])];
    const rows = [all, ...sorted().map((row) => all.map((key) => row[key]))];
    // Without the mark at its start, Excel misreads names that are not ASCII.
    save("trials.csv", `\ufeff${rows.map((row) => row.map(csvCell).join(",")).join("\n")}\n`, "text/csv");
  };
  showFilters(section, redraw);
}
