// Gives each chart's frame its page. The file holds plotly.js once, however many charts it has.

/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

const head = document.getElementById("chart-page")?.dataset.head ?? "";
for (const frame of document.querySelectorAll("iframe")) {
  if (frame.dataset.body) frame.srcdoc = head + frame.dataset.body;
}

export {};
