// The page's controls, and the open conversation.

import { Conversation, conversations, titles } from "./conversation.js";
import { $, attempt, element } from "./dom.js";
import { resetFiles, showFiles } from "./files.js";
import { call, download } from "./server.js";
import { Thread } from "./thread.js";

const EXAMPLE_CODE = `import pandas as pd
savings = pd.DataFrame({"year": range(2026, 2031)}).set_index("year")
savings["balance"] = [round(1000 * 1.07**n) for n in range(5)]
savings.to_csv("savings.csv")
savings.plot.bar(title="1,000 at 7%", rot=0, figsize=(7, 3))
savings`;
const EXAMPLE_QUESTION = "Chart how 1,000 grows at 7% over five years, and save it as savings.csv";

let settings = { scripted: false, model: "", maxUploadBytes: 0, maxAttachedBytes: 0 };
let current = new Conversation("");
let answering = false;
let following = new AbortController();

function showProgress() {
  $("thread").classList.toggle("answering", answering);
  $("stop").hidden = !answering;
  $("send").disabled = answering || current.sending;
}

/** @param {boolean} shown */
function showMenu(shown) {
  $("menu").ariaExpanded = String(document.body.classList.toggle("menu", shown));
}

function showConversations() {
  const buttons = Object.entries(titles()).map(([id, title]) => {
    const button = element("button", "", title);
    button.ariaCurrent = String(id === current.id);
    button.onclick = () => open(Conversation.of(id));
    return button;
  });
  $("conversations").replaceChildren(...buttons.reverse());
}

/** @param {Conversation} conversation */
function open(conversation) {
  following.abort();
  following = new AbortController();
  current = conversation;
  answering = false;
  localStorage.setItem("current", current.id);
  $("thread").replaceChildren();
  $("uploads").replaceChildren(current.uploads.list);
  $("offline").hidden = true;
  $("current").hidden = !current.id;
  $("notebook").setAttribute("href", `${current.address}notebook`);
  $("page").setAttribute("href", `${current.address}page`);
  resetFiles(current.address);
  showProgress();
  showMenu(false);
  showConversations();
  if (current.id) follow(current, following.signal);
}

/**
 * Shows the conversation's past events, then each new one, until the signal.
 * @param {Conversation} conversation
 * @param {AbortSignal} signal
 */
async function follow(conversation, signal) {
  const thread = new Thread($("thread"), conversation.address);
  let after = 0;
  while (!signal.aborted) {
    try {
      const response = await call(`${conversation.address}events?after=${after}`, { signal });
      /** @type {import("./thread.js").ChatEvent[]} */
      const events = await response.json();
      $("offline").hidden = true;
      after = events.at(-1)?.number ?? after;
      thread.show(events);
      const edge = events.findLast(({ type }) => type === "user" || type === "end");
      if (edge) answering = edge.type === "user";
      showProgress();
      if (events.some(({ type }) => ["result", "upload", "end"].includes(type))) {
        showFiles().catch((error) => ($("problem").textContent = error.message));
      }
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof Error && error.cause === 404) {
        conversation.forget();
        open(new Conversation(""));
        $("problem").textContent = "That conversation has ended, so this is a new one.";
        return;
      }
      $("offline").hidden = false;
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
  }
}

/** @param {string} text */
async function send(text) {
  if (!text.trim() || $("send").disabled) return;
  const conversation = current;
  conversation.sending = true;
  showProgress();
  try {
    await conversation.send(text, $("approval").checked);
    if ($("message").value === text) $("message").value = "";
    $("scroller").scrollTop = 0; // It scrolls from the bottom.
  } finally {
    conversation.sending = false;
    showProgress();
  }
}

/** @param {File} file */
function upload(file) {
  const conversation = current;
  conversation.uploads.add(file, settings.maxUploadBytes, () => conversation.started(file.name));
}

async function remove() {
  const conversation = current;
  if (!confirm("Delete this conversation and its files?")) return;
  open(new Conversation(""));
  await call(conversation.address, { method: "DELETE" });
  conversation.forget();
}

conversations.addEventListener("change", () => {
  const justStarted = current.id && $("current").hidden;
  if (justStarted) open(current);
  else showConversations();
});

/** @param {MouseEvent} event */
function onAnyClick(event) {
  const control = /** @type {Element} */ (event.target).closest("button, a[download]");
  if (control && event.detail > 1) {
    // The second click of a double-click could hit a control that the first put there.
    event.preventDefault();
    event.stopPropagation();
  } else if (control instanceof HTMLAnchorElement) {
    event.preventDefault();
    attempt(() => download(control).finally(showFiles));
  }
}

document.addEventListener("click", onAnyClick, { capture: true });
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
$("message").onpaste = ({ clipboardData }) => {
  // Cells that are copied from a spreadsheet come as text and as a picture. The text is meant.
  if (!clipboardData || clipboardData.types.includes("text/plain")) return;
  for (const file of clipboardData.files) {
    if (!current.uploads.paste(file, settings.maxAttachedBytes)) upload(file);
  }
};
$("upload").onchange = () => {
  [...($("upload").files ?? [])].forEach(upload);
  $("upload").value = "";
};
$("example").onclick = () =>
  attempt(() => send(settings.scripted ? EXAMPLE_CODE : EXAMPLE_QUESTION));
$("delete").onclick = () => attempt(remove);
$("approval").checked = localStorage.getItem("approval") === "true";
$("approval").onchange = () => localStorage.setItem("approval", String($("approval").checked));
$("stop").onclick = () => attempt(() => call(`${current.address}stop`, { method: "POST" }));
$("new").onclick = () => open(new Conversation(""));
$("menu").onclick = () => showMenu(!document.body.classList.contains("menu"));

attempt(async () => {
  settings = await (await call("/settings")).json();
  open(Conversation.of(localStorage.getItem("current") ?? ""));
  $("message").placeholder = settings.scripted
    ? "Python (Shift+Enter: new line)"
    : "Ask about your data";
  $("model").textContent = settings.scripted
    ? "The model is scripted: it runs the code you type. Set OPENAI_API_KEY for a real one."
    : settings.model;
});
