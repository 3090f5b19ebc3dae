
const MOST_LINES = 40, MOST_FACETS = 12;
const DASHES = ["solid", "dash", "dot", "dashdot", "longdash"];
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross", "x", "star"];
/** For an axis other than the source, whose colours mean that source everywhere. */
const SHADES = ["#440154", "#3e4a89", "#26828e", "#35b779", "#b5de2b"];

/** What the reader has chosen. It outlasts a reload, which is how a live page updates. */
const chosen = { hidden: {}, ...history.state };
const remember = () => history.replaceState(chosen, "");

const shown = (key, value) => (value === null ? "n/a" : key === "ratio" ? `${+(100 * value).toFixed(1)}%` : String(value));
const inOrder = (values) => (values.every((value) => typeof value === "number") ? values.toSorted((a, b) => a - b) : values);
const valuesOf = (rows, key) => inOrder([...new Set(rows.map((row) => row[key]))].filter((value) => value !== null));
const varying = (rows) => study().axes.filter((key) => valuesOf(rows, key).length > 1);
const filtered = () => study().trials.filter((trial) => Object.entries(chosen.hidden).every(([key, values]) => !values.includes(trial[key])));
const isControl = (row) => row.source === "none";
/** Whether it says something of synthetic images, which controls lack. */
const ofSource = (key) => ["source", "ratio", "mix.count"].includes(key) || key.startsWith("sources.");

function showFilters(section, redraw) {
  const groups = varying(study().trials).map((key) => {
    const boxes = valuesOf(study().trials, key).map((value) => {
      const box = make("input", { type: "checkbox", checked: !chosen.hidden[key]?.includes(value) });
      box.onchange = () => {
        chosen.hidden[key] = (chosen.hidden[key] ?? []).filter((other) => other !== value).concat(box.checked ? [] : [value]);
        remember();
        redraw();
      };
      return make("label", {}, box, shown(key, value));
    });
    return make("fieldset", {}, make("legend", {}, key), boxes);
  });
  section.querySelector(".filters").replaceChildren(...groups);
  redraw();
}

/** The mean and the spread over seeds. Folds are parts of one run, so they are averaged first. */
function summary(rows) {
  const bySeed = [...Map.groupBy(rows, (row) => row.seed).values()].map((own) => mean(own.map((row) => row[chosen.metric])));
  const centre = mean(bySeed);
  const arms = new Set(rows.map((row) => row.arm));
  const spread = Math.sqrt(bySeed.reduce((sum, value) => sum + (value - centre) ** 2, 0) / Math.max(1, bySeed.length - 1));
  return { mean: centre, spread, arm: arms.size === 1 ? rows[0].arm : null };
}

const scoreAxis = () => ({ title: { text: plain(study().metrics[chosen.metric]) }, ...(chosen.metric === "seconds" ? {} : { tickformat: ".1~%", hoverformat: ".1%" }) });

function settingAxis(key, values) {
  const title = { text: plain(key === "ratio" ? "Ratio of synthetic to real images" : key) };
  if (typeof values[0] !== "number") return { title, type: "category", categoryarray: values.map(plain) };
  const wide = values[0] > 0 && values.at(-1) / values[0] >= 8;
  return { title, type: wide ? "log" : "linear", tickvals: values, ticktext: values.map((value) => shown(key, value)) };
}

/** Panels side by side, one for each value of the facet. `fill` gives the traces and axes of one. */
function panels(rows, fill) {
  const all = chosen.facet ? valuesOf(rows.filter((row) => !(isControl(row) && ofSource(chosen.facet))), chosen.facet) : [];
  const values = all.length ? all.slice(0, MOST_FACETS) : [null];
  const columns = Math.min(3, values.length), count = Math.ceil(values.length / columns);
  const layout = { ...LAYOUT, height: 130 + 320 * count, grid: { rows: count, columns, pattern: "independent", ygap: 0.35 }, annotations: [] };
  const traces = values.flatMap((value, at) => {
    const own = rows.filter((row) => value === null || row[chosen.facet] === value || row[chosen.facet] === null || (isControl(row) && ofSource(chosen.facet)));
    const id = at ? at + 1 : "", { traces, xaxis, yaxis } = fill(own);
    layout[`xaxis${id}`] = xaxis;
    layout[`yaxis${id}`] = at ? { ...yaxis, matches: "y", title: at % columns ? null : yaxis.title } : yaxis;
    if (value !== null) {
      layout.annotations.push({ text: plain(`${chosen.facet} ${shown(chosen.facet, value)}`), xref: `x${id} domain`, yref: `y${id} domain`, x: 0.5, y: 1, yanchor: "bottom", showarrow: false });
    }
    return traces.map((trace) => ({ ...trace, xaxis: `x${id}`, yaxis: `y${id}` }));
  });
  return { traces, layout, note: all.length > MOST_FACETS ? `Only the first ${MOST_FACETS} of ${all.length} panels are drawn. ` : "" };
}

function colourOf(row, rows) {
  if (chosen.colour === "source" || isControl(row)) return study().colours[row.source];
  const values = valuesOf(rows, chosen.colour);
  return SHADES[Math.round((Math.max(0, values.indexOf(row[chosen.colour])) * (SHADES.length - 1)) / Math.max(1, values.length - 1))];
}

function lines(rows) {
  const rest = varying(rows).filter((key) => ![chosen.x, chosen.facet, chosen.colour, "source"].includes(key));
  const keys = [...new Set(["source", chosen.colour, ...(chosen.average ? [] : rest)])].filter((key) => key !== chosen.x);
  const nameOf = (row) => {
    const settings = keys.filter((key) => key !== "source" && row[key] !== null && !(key === "ratio" && !row[key]));
    return [isControl(row) ? "control" : chosen.x === "source" ? "synthetic" : row.source, ...settings.map((key) => `${key.split(".").at(-1)} ${shown(key, row[key])}`)].join(", ");
  };
  const names = [...new Set(rows.map(nameOf))], styles = new Map(), named = new Set();
  const drawn = panels(rows, (own) => {
    const span = valuesOf(own, chosen.x);
    const traces = [...Map.groupBy(own, nameOf)].filter(([name]) => names.indexOf(name) < MOST_LINES).map(([name, members]) => {
      const colour = colourOf(members[0], rows), xs = valuesOf(members, chosen.x);
      // A control has no place on an axis of the sources, so it runs across.
      const flat = !xs.length || (isControl(members[0]) && xs.length === 1 && ofSource(chosen.x) && chosen.x !== "source");
      const points = flat ? span.map(() => summary(members)) : xs.map((x) => summary(members.filter((row) => row[chosen.x] === x)));
      if (!styles.has(name)) styles.set(name, { colour, turn: [...styles.values()].filter((style) => style.colour === colour).length });
      const { turn } = styles.get(name), showlegend = !named.has(name);
      named.add(name);
      return {
        x: (flat ? span : xs).map((x) => (typeof x === "number" ? x : plain(x))),
        y: points.map((point) => point.mean),
        customdata: points.map((point) => point.arm),
        error_y: flat ? undefined : { array: points.map((point) => point.spread), thickness: 1, width: 2 },
        mode: flat && span.length > 1 ? "lines" : typeof span[0] === "number" ? "lines+markers" : "markers",
        line: { color: colour, dash: DASHES[(turn + flat) % DASHES.length] },
        marker: { color: colour, size: 8, symbol: SYMBOLS[turn % SYMBOLS.length] },
        name: plain(name),
        legendgroup: name,
        hoverlabel: { namelength: -1 },
        showlegend,
      };
    });
    return { traces, xaxis: settingAxis(chosen.x, span), yaxis: scoreAxis() };
  });
  drawn.layout.height += 12 * Math.min(names.length, MOST_LINES);
  if (names.length > MOST_LINES) drawn.note += `Only the first ${MOST_LINES} of ${names.length} lines are drawn. Filter, or average. `;
  drawn.note += chosen.average && rest.length ? `Each point is averaged over ${rest.join(", ")}.` : "Each point is one arm: its mean and standard deviation over seeds. Click it for its trials.";
  return drawn;
}

function heatMap(all) {
  const synthetic = all.filter((row) => !isControl(row));
  const rows = (synthetic.length ? synthetic : all).filter((row) => row[chosen.x] !== null && row[chosen.y] !== null);
  const drawn = panels(rows, (own) => {
    const [xs, ys] = [chosen.x, chosen.y].map((key) => valuesOf(rows, key));
    const byCell = Map.groupBy(own, (row) => JSON.stringify([row[chosen.x], row[chosen.y]]));
    const cells = ys.map((y) => xs.map((x) => byCell.get(JSON.stringify([x, y]))).map((members) => (members ? summary(members) : {})));
    const trace = {
      type: "heatmap",
      x: xs.map((x) => plain(shown(chosen.x, x))),
      y: ys.map((y) => plain(shown(chosen.y, y))),
      z: cells.map((row) => row.map((cell) => cell.mean ?? null)),
      customdata: cells.map((row) => row.map((cell) => cell.arm)),
      texttemplate: chosen.metric === "seconds" ? "%{z:.1f}" : "%{z:.1%}",
      coloraxis: "coloraxis",
      name: "",
    };
    const axis = (key) => ({ title: { text: plain(key) }, type: "category" });
    return { traces: [trace], xaxis: axis(chosen.x), yaxis: axis(chosen.y) };
  });
  const { title, tickformat } = scoreAxis();
  drawn.layout.coloraxis = { colorscale: "Cividis", colorbar: { title: { ...title, side: "right" }, tickformat } };
  const rest = varying(rows).filter((key) => ![chosen.x, chosen.y, chosen.facet].includes(key));
  drawn.note += rest.length ? `Each cell is averaged over ${rest.join(", ")}. Filter to part them.` : "Each cell is one arm. Click it for its trials.";
  drawn.note += synthetic.length && synthetic.length < all.length ? " Controls are left out." : "";
  return drawn;
}

function parallel(rows) {
  const keys = varying(rows);
  const arms = [...Map.groupBy(rows, (row) => row.arm).values()].map((own) => ({ ...own[0], score: summary(own).mean }));
  const [low, high] = [Math.min, Math.max].map((end) => end(...arms.map((arm) => arm.score)));
  const scales = keys.map((key) => [...(rows.some((row) => row[key] === null) ? [null] : []), ...valuesOf(rows, key)]);
  const places = (arm) => [...keys.map((key, at) => scales[at].indexOf(arm[key]) / (scales[at].length - 1)), (arm.score - low) / (high - low || 1), null];
  const traces = [...Map.groupBy(arms, (arm) => (isControl(arm) ? "control" : `${chosen.colour} ${shown(chosen.colour, arm[chosen.colour])}`))].map(([name, own]) => ({
    x: own.flatMap(() => [...keys.keys(), keys.length, null]),
    y: own.flatMap(places),
    customdata: own.flatMap((arm) => Array(keys.length + 2).fill(arm.arm)),
    text: own.flatMap((arm) => Array(keys.length + 2).fill(plain(arm.words))),
    hoverinfo: "text",
    mode: "lines+markers",
    marker: { size: 5 },
    opacity: 0.6,
    line: { color: colourOf(own[0], rows), width: 1 },
    name: plain(name),
  }));
  const score = chosen.metric === "seconds" ? (value) => value.toFixed(1) : percent;
  const labels = [...scales.map((values, at) => values.map((value) => shown(keys[at], value))), [0, 0.25, 0.5, 0.75, 1].map((share) => score(low + share * (high - low)))];
  const annotations = labels.flatMap((texts, x) => texts.map((text, at) => ({ x, y: at / (texts.length - 1), text: plain(text), showarrow: false, xanchor: "left", xshift: 5, bgcolor: "#fffc" })));
  const xaxis = { tickvals: [...labels.keys()], ticktext: [...keys, study().metrics[chosen.metric]].map(plain), range: [-0.2, keys.length + 0.4], gridcolor: "#888", zeroline: false };
  return { traces, layout: { ...LAYOUT, height: 480, annotations, xaxis, yaxis: { visible: false } }, note: "Each line is one arm. Click its end for its trials." };
}

function showExplorer(section) {
  const { trials, metric, metrics, testSets } = study();
  const axes = varying(trials).length ? varying(trials) : ["source"];
  const among = (...wanted) => wanted.map((ending) => axes.find((key) => key.endsWith(ending))).find(Boolean);
  const [across, up] = among("kernel", "kernel1") && among("stride", "stride1") ? [among("kernel", "kernel1"), among("stride", "stride1")] : [among("mix.count", "ratio") ?? axes[0], among("mix.real")];
  const options = (keys) => keys.map((key) => [key, key]);
  const menus = {
    view: ["View", [["lines", "Lines"], ["heat", "Heat map"], ["parallel", "Parallel coordinates"]], "lines"],
    metric: ["Metric", Object.entries(metrics), `${testSets[0]}_${metric}`],
    x: ["Axis", options(axes), across],
    y: ["Second axis", options(axes), up ?? axes.find((key) => key !== across) ?? across],
    colour: ["Colour", options([...new Set(["source", ...axes])]), "source"],
    facet: ["Facet", [["", "none"], ...options(axes)], ""],
  };
  const unused = { lines: ["y"], heat: ["colour", "average"], parallel: ["x", "y", "facet", "average"] };
  const controls = Object.entries(menus).map(([name, [label, choices, usual]]) => {
    if (!choices.some(([value]) => value === chosen[name])) chosen[name] = usual;
    return make("label", {}, label, make("select", { name }, choices.map(([value, text]) => make("option", { value, selected: value === chosen[name] }, text))));
  });
  controls.push(make("label", {}, make("input", { type: "checkbox", name: "average", checked: Boolean(chosen.average) }), "Average over other axes"));

  function redraw() {
    for (const control of controls) control.hidden = unused[chosen.view].includes(control.control.name);
    const rows = filtered().filter((row) => row[chosen.metric] !== null);
    const nothing = { traces: [], layout: { height: 200 }, note: "No finished trial passes these filters." };
    const { traces, layout, note } = rows.length ? { lines, heat: heatMap, parallel }[chosen.view](rows) : nothing;
    section.querySelector("#pooled").textContent = note;
    section.querySelector("#chart").style.height = `${layout.height}px`;
    draw(section.querySelector("#chart"), traces, layout);
  }
  const choices = section.querySelector("#choices");
  choices.replaceChildren(...controls);
  choices.onchange = ({ target }) => {
    chosen[target.name] = target.type === "checkbox" ? target.checked : target.value;
    remember();
    redraw();
  };
  showFilters(section, redraw);
}
