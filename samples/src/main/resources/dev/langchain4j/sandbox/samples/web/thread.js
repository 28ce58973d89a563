// Turns a conversation's events into its messages and cells.

import { attempt, element } from "./dom.js";
import { Outputs } from "./outputs.js";
import { call } from "./server.js";

/**
 * @typedef {import("./outputs.js").Output} Output
 * @typedef {{type: "output", id: string, index: number, output: Output}} OutputEvent
 * @typedef {{number: number} & (
 *   | {type: "user" | "note" | "upload" | "cut" | "end", text: string}
 *   | {type: "answer", id: number, html: string}
 *   | {type: "cell" | "approval", id: string, language: string, code: string}
 *   | OutputEvent
 *   | {type: "result", id: string, status: string, outputs?: Output[]}
 * )} ChatEvent
 */

/**
 * The page's policy allows no other way to parse HTML. The server's class Markdown makes it safe.
 * @type {{createHTML: (html: string) => string}}
 */
const ANSWER = { createHTML: (html) => html };
const answerPolicy = Reflect.get(window, "trustedTypes")?.createPolicy("answer", ANSWER) ?? ANSWER;

/** @type {Output[]} */
const FORGOTTEN = [{ kind: "NOTE", text: "The journal no longer holds this output." }];

export class Thread {
  /** @type {Map<string, {status: HTMLElement, outputs: Outputs}>} */
  #cells = new Map();
  /** @type {Map<number, HTMLElement>} */
  #answers = new Map();
  /** @type {HTMLElement | undefined} */
  #request;
  #root;
  #address;

  /**
   * @param {HTMLElement} root
   * @param {string} address the conversation's
   */
  constructor(root, address) {
    this.#root = root;
    this.#address = address;
  }

  /** @param {ChatEvent[]} events */
  show(events) {
    /** @type {OutputEvent[]} */
    const live = [];
    for (const event of events) {
      if (event.type === "output") live.push(event);
      else this.#show(event);
    }
    // The server keeps only the running cell's. Adding them together lays the page out once.
    if (live.length) this.#cells.get(live[0].id)?.outputs.extend(live);
  }

  /** @param {Exclude<ChatEvent, OutputEvent>} event */
  #show(event) {
    if (event.type === "cell") {
      this.#request?.remove(); // The cell takes its place.
    } else if (event.type === "note" || event.type === "end") {
      this.#request?.querySelector(".actions")?.remove();
      this.#request?.querySelector(".status")?.replaceChildren("not run");
      this.#request = undefined;
    }
    switch (event.type) {
      case "user":
        this.#root.append(element("p", "user", event.text));
        break;
      case "answer":
        this.#answer(event.id, event.html);
        break;
      case "cell":
        this.#cells.set(event.id, this.#addCell(event, "running"));
        break;
      case "approval":
        this.#ask(event);
        break;
      case "result":
        this.#finish(event.id, event.status, event.outputs ?? FORGOTTEN);
        break;
      default:
        if (event.text) this.#root.append(element("p", "note", event.text));
    }
  }

  /**
   * Shows an answer, or its longer version. Blocks that are unchanged stay, with their pictures.
   * @param {number} id
   * @param {string} html
   */
  #answer(id, html) {
    const shown = this.#answers.get(id) ?? this.#root.appendChild(element("div", "assistant"));
    this.#answers.set(id, shown);
    const parsed = element("template", "");
    parsed.innerHTML = answerPolicy.createHTML(html);
    const blocks = [...parsed.content.children];
    const changed = blocks.findIndex((block, i) => !block.isEqualNode(shown.children[i] ?? null));
    const kept = changed < 0 ? blocks.length : changed;
    [...shown.children].slice(kept).forEach((block) => block.remove());
    shown.append(...blocks.slice(kept));
  }

  /**
   * @param {{language: string, code: string}} cell
   * @param {string} state
   */
  #addCell({ language, code }, state) {
    const status = element("span", `status ${state}`, state);
    const outputs = new Outputs();
    const summary = element("summary", "", language.toLowerCase(), status);
    const source = element("details", "", summary, element("pre", "code", code));
    source.open = true;
    const section = this.#root.appendChild(element("section", "cell", source, outputs.root));
    return { section, status, outputs };
  }

  /** @param {{id: string, language: string, code: string}} request */
  #ask(request) {
    const approve = element("button", "approve primary", "Approve");
    const deny = element("button", "deny", "Deny");
    /** @param {string} decision */
    const decide = async (decision) => {
      approve.disabled = deny.disabled = true;
      try {
        const query = new URLSearchParams({ id: request.id });
        await call(`${this.#address}${decision}?${query}`, { method: "POST" });
      } catch (error) {
        approve.disabled = deny.disabled = false;
        throw error;
      }
    };
    approve.onclick = () => attempt(() => decide("approve"));
    deny.onclick = () => attempt(() => decide("deny"));
    this.#request = this.#addCell(request, "waiting").section;
    this.#request.append(
      element("div", "actions", element("span", "", "Run this code?"), deny, approve),
    );
  }

  /**
   * @param {string} id
   * @param {string} status
   * @param {Output[]} outputs
   */
  #finish(id, status, outputs) {
    const cell = this.#cells.get(id);
    if (!cell) return;
    cell.status.className = `status ${status === "OK" ? "ok" : "failed"}`;
    cell.status.textContent = status.toLowerCase().replaceAll("_", " ");
    cell.outputs.replace(outputs, (index) => {
      const query = new URLSearchParams({ cell: id, output: String(index) });
      return `${this.#address}frame?${query}`;
    });
  }
}
