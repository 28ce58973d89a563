// The page's controls, and its requests to the server.

/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

import { element } from "./outputs.js";
import { Thread } from "./thread.js";

const EXAMPLE_CODE = `import pandas as pd
savings = pd.DataFrame({"year": range(2026, 2031)}).set_index("year")
savings["balance"] = [round(1000 * 1.07**n) for n in range(5)]
savings.to_csv("savings.csv")
savings.plot.bar(title="1,000 at 7%", rot=0, figsize=(7, 3))
savings`;
const EXAMPLE_QUESTION = "Chart how 1,000 grows at 7% over five years, and save it as savings.csv";

/** @param {string} id */
const $ = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

let settings = { scripted: false, model: "", maxUploadBytes: 0 };
/** The open conversation's id. A new one has none until it is first used. */
let current = "";
let following = new AbortController();

const address = (id = current) => `/conversations/${id}/`;

/**
 * Titles by id. The ids are the only keys to the conversations, and only this browser has them.
 * @returns {Record<string, string>}
 */
const titles = () => JSON.parse(localStorage.getItem("conversations") ?? "{}");

/**
 * @param {string} id
 * @param {string | undefined} title undefined forgets the conversation
 */
function remember(id, title) {
  localStorage.setItem("conversations", JSON.stringify({ ...titles(), [id]: title }));
  showConversations();
}

/**
 * @param {string} url
 * @param {RequestInit} [options]
 */
async function call(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(await response.text(), { cause: response.status });
  return response;
}

/**
 * Does what the user asked for, and shows why if it fails.
 * @param {() => Promise<unknown>} action
 */
function attempt(action) {
  $("problem").textContent = "";
  action().catch((error) => ($("problem").textContent = error.message));
}

/** @param {string} path */
const post = (path) => attempt(() => call(address() + path, { method: "POST" }));

/** @param {boolean} busy */
function showBusy(busy) {
  $("stop").hidden = !busy;
  $("send").hidden = busy;
}

/** @param {boolean} shown */
function showMenu(shown) {
  $("menu").ariaExpanded = String(document.body.classList.toggle("menu", shown));
}

function showConversations() {
  const buttons = Object.entries(titles()).map(([id, title]) => {
    const button = element("button", "", title);
    button.ariaCurrent = String(id === current);
    button.onclick = () => open(id);
    return button;
  });
  $("conversations").replaceChildren(...buttons.reverse());
}

/** @param {AbortSignal} signal */
async function showFiles(signal) {
  /** @type {{path: string, size: number}[]} */
  const files = await (await call(`${address()}files`, { signal })).json();
  const items = files.map(({ path, size }) => {
    const link = element("a", "", path);
    link.href = `${address()}file?${new URLSearchParams({ path })}`;
    link.download = "";
    const shown = size < 1000 ? `${size} B` : `${Math.round(size / 1000).toLocaleString()} kB`;
    return element("li", "", link, element("span", "", shown));
  });
  $("files").replaceChildren(...items);
}

/** @param {string} id */
function open(id) {
  following.abort();
  following = new AbortController();
  current = id;
  localStorage.setItem("current", id);
  $("thread").replaceChildren();
  $("files").replaceChildren();
  $("current").hidden = !id;
  $("notebook").setAttribute("href", `${address()}notebook`);
  $("page").setAttribute("href", `${address()}page`);
  showBusy(false);
  showMenu(false);
  showConversations();
  if (id) follow(id, following.signal);
}

/**
 * Shows the conversation's past events, then each new one, until the signal.
 * @param {string} id
 * @param {AbortSignal} signal
 */
async function follow(id, signal) {
  const thread = new Thread($("thread"), address(id), post);
  let after = 0;
  let offline = false;
  while (!signal.aborted) {
    try {
      const response = await call(`${address(id)}events?after=${after}`, { signal });
      /** @type {import("./thread.js").ChatEvent[]} */
      const events = await response.json();
      if (offline) $("problem").textContent = "";
      offline = false;
      for (const event of events) {
        after = event.number;
        thread.show(event);
        if (event.type === "user" || event.type === "end") showBusy(event.type === "user");
      }
      if (events.some(({ type }) => ["result", "upload", "end"].includes(type))) {
        await showFiles(signal);
      }
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof Error && error.cause === 404) {
        remember(id, undefined);
        open("");
        $("problem").textContent = "That conversation has ended, so this is a new one.";
        return;
      }
      offline = true;
      $("problem").textContent = "The server does not answer. Trying again…";
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
  }
}

/**
 * The open conversation's address. The server is asked for an id if it has none.
 * @param {string} title
 */
async function started(title) {
  if (!current) {
    const id = await (await call("/conversations", { method: "POST" })).text();
    remember(id, title.slice(0, 80));
    open(id);
  }
  return address();
}

/** @param {string} text */
async function send(text) {
  if (!text.trim() || $("send").hidden || $("send").disabled) return;
  $("send").disabled = true;
  try {
    const url = `${await started(text)}messages?approval=${$("approval").checked}`;
    await call(url, { method: "POST", body: text });
    if ($("message").value === text) $("message").value = "";
    $("scroller").scrollTop = 0; // It scrolls from the bottom.
  } finally {
    $("send").disabled = false;
  }
}

async function upload() {
  const files = [...($("upload").files ?? [])];
  $("upload").value = "";
  for (const file of files) {
    if (file.size > settings.maxUploadBytes) {
      throw new Error(`${file.name} is over the limit of ${settings.maxUploadBytes >> 20} MiB.`);
    }
    const url = `${await started(file.name)}file?${new URLSearchParams({ path: file.name })}`;
    await call(url, { method: "PUT", body: file });
  }
}

async function remove() {
  const id = current;
  if (!confirm("Delete this conversation and its files?")) return;
  open("");
  await call(address(id), { method: "DELETE" });
  remember(id, undefined);
}

$("composer").onsubmit = (event) => {
  event.preventDefault();
  attempt(() => send($("message").value));
};
$("message").onkeydown = (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    attempt(() => send($("message").value));
  }
};
$("example").onclick = () =>
  attempt(() => send(settings.scripted ? EXAMPLE_CODE : EXAMPLE_QUESTION));
$("upload").onchange = () => attempt(upload);
$("delete").onclick = () => attempt(remove);
$("approval").checked = localStorage.getItem("approval") === "true";
$("approval").onchange = () => localStorage.setItem("approval", String($("approval").checked));
$("stop").onclick = () => post("stop");
$("new").onclick = () => open("");
$("menu").onclick = () => showMenu(!document.body.classList.contains("menu"));

attempt(async () => {
  settings = await (await call("/settings")).json();
  open(localStorage.getItem("current") ?? "");
  $("message").placeholder = settings.scripted
    ? "Python (Shift+Enter: new line)"
    : "Ask about your data";
  $("model").textContent = settings.scripted
    ? "The model is scripted: it runs the code you type. Set OPENAI_API_KEY for a real one."
    : settings.model;
});
