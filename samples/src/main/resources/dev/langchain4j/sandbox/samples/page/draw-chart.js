// Runs in a chart's frame, after plotly.js. The figure is untrusted, and is only ever data.

/// <reference lib="dom" />

/**
 * @typedef {{data: {type?: string}[], layout?: object, frames?: object[]}} Figure
 * @typedef {{newPlot: (holder: HTMLElement, figure: object) => Promise<unknown>}} Library
 */

const MAP = /^(choropleth|(scatter|choropleth|density)(geo|map|mapbox))$/;
const CONFIG = {
  responsive: true,
  // These would need the network or a download, and the frame is allowed neither.
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtonsToRemove: ["toImage"],
};

/** @param {HTMLElement} holder */
async function draw(holder) {
  /** @type {Figure} */
  const { data, layout, frames } = JSON.parse(holder.dataset.json ?? "");
  if (data.some(({ type }) => MAP.test(type ?? ""))) throw new Error("a map needs the network");
  /** @type {Library} */
  const plotly = Reflect.get(window, "Plotly");
  const fitted = { ...layout, width: undefined };
  await plotly.newPlot(holder, { data, layout: fitted, frames, config: CONFIG });
}

const holder = /** @type {HTMLElement} */ (document.getElementById("figure"));
draw(holder).catch((error) => {
  holder.textContent = `This chart cannot be drawn: ${error.message}`;
});

export {};
