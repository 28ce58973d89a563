// The list of the open conversation's files, a page at a time.

import { $, attempt, element } from "./dom.js";
import { call } from "./server.js";

const PAGE = 200;

let address = "";
let limit = PAGE;
let loading = new AbortController();

/** @param {string} conversationAddress */
export function resetFiles(conversationAddress) {
  loading.abort();
  address = conversationAddress;
  limit = PAGE;
  $("files").replaceChildren();
  $("filter").value = "";
  $("filter").hidden = $("more").hidden = true;
}

export async function showFiles() {
  loading.abort();
  const { signal } = (loading = new AbortController());
  const query = new URLSearchParams({ filter: $("filter").value, limit: String(limit) });
  try {
    /** @type {{files: {path: string, size: number}[], total: number}} */
    const { files, total } = await (await call(`${address}files?${query}`, { signal })).json();
    $("files").replaceChildren(...files.map(row));
    $("more").hidden = files.length === total;
    $("more").textContent = `Show more (${(total - files.length).toLocaleString()} left)`;
    if (total > PAGE) $("filter").hidden = false;
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

/** @param {{path: string, size: number}} file */
function row({ path, size }) {
  const href = `${address}file?${new URLSearchParams({ path })}`;
  const link = Object.assign(element("a", "", path), { href, title: path, download: "" });
  const shown = size < 1000 ? `${size} B` : `${Math.round(size / 1000).toLocaleString()} kB`;
  return element("li", "", link, element("span", "", shown));
}

$("more").onclick = () => {
  limit += PAGE;
  attempt(showFiles);
};
$("filter").oninput = () => attempt(showFiles);
