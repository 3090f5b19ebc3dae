"use strict";

/** An element. Children that are text stay text. */
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child !== null && child !== undefined));
  return element;
}

/** Plotly reads tags in any text that it draws. */
const plain = (value) => String(value).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const percent = (share) => (share === null ? "" : `${(100 * share).toFixed(1)}%`);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

function save(name, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 1000);
}

const LAYOUT = {
  font: { family: "system-ui, sans-serif", size: 12 },
  margin: { l: 65, r: 15, t: 35, b: 55 },
  legend: { orientation: "h", yref: "container", y: 0, yanchor: "bottom" },
  hovermode: "closest",
  template: { layout: Object.fromEntries(["xaxis", "yaxis"].map((axis) => [axis, { automargin: true, zeroline: false, title: { standoff: 12 } }])) },
};

/** Draws into a holder, with buttons for print. A point whose `customdata` is an arm opens that arm. */
async function draw(holder, data, layout) {
  const fresh = !holder.layout;
  const button = (format, icon) => ({
    name: `Download as ${format.toUpperCase()}`,
    icon,
    click: () => Plotly.downloadImage(holder, { format, filename: holder.dataset.name, scale: format === "png" ? 4 : 1, width: holder.clientWidth, height: holder.clientHeight }),
  });
  const modeBarButtons = [[button("svg", Plotly.Icons.disk), button("png", Plotly.Icons.camera), "resetScale2d"]];
  await Plotly.react(holder, data, layout, { responsive: true, displaylogo: false, modeBarButtons });
  if (fresh) {
    holder.on("plotly_click", ({ points: [{ customdata }] }) => customdata && window.showArm?.(customdata));
  }
}

function drawFigures(part) {
  for (const script of part.querySelectorAll(".figure > script")) {
    const { data, layout } = JSON.parse(script.textContent);
    const holder = script.parentElement;
    script.remove();
    holder.style.height = `${layout.height}px`;
    draw(holder, data, layout);
  }
}
