// Turns a conversation's events into its messages and cells.

import { appendOutput, element } from "./outputs.js";

/**
 * @typedef {import("./outputs.js").Output} Output
 * @typedef {{number: number} & (
 *   | {type: "user" | "text" | "note" | "upload" | "end", text: string}
 *   | {type: "cell" | "approval", id: string, language: string, code: string}
 *   | {type: "output", id: string, output: Output}
 *   | {type: "result", id: string, status: string, outputs?: Output[]}
 * )} ChatEvent
 */

/** @type {Output[]} */
const FORGOTTEN = [{ kind: "NOTE", text: "The journal no longer holds this output." }];

export class Thread {
  /** @type {Map<string, {status: HTMLElement, outputs: HTMLElement}>} */
  #cells = new Map();
  /** @type {HTMLElement | undefined} */
  #request;
  #root;
  #address;
  #post;

  /**
   * @param {HTMLElement} root
   * @param {string} address the conversation's
   * @param {(path: string) => void} post
   */
  constructor(root, address, post) {
    this.#root = root;
    this.#address = address;
    this.#post = post;
  }

  /** @param {ChatEvent} event */
  show(event) {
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
      case "text":
        if (this.#root.lastElementChild?.className !== "assistant") {
          this.#root.append(element("p", "assistant"));
        }
        this.#root.lastElementChild?.append(event.text);
        break;
      case "cell":
        this.#cells.set(event.id, this.#addCell(event, "running"));
        break;
      case "approval":
        this.#ask(event);
        break;
      case "output": {
        const cell = this.#cells.get(event.id);
        if (cell) appendOutput(cell.outputs, event.output);
        break;
      }
      case "result":
        this.#finish(event.id, event.status, event.outputs ?? FORGOTTEN);
        break;
      default:
        if (event.text) this.#root.append(element("p", "note", event.text));
    }
  }

  /**
   * @param {{language: string, code: string}} cell
   * @param {string} state
   */
  #addCell({ language, code }, state) {
    const status = element("span", `status ${state}`, state);
    const outputs = element("div", "outputs");
    const summary = element("summary", "", language.toLowerCase(), status);
    const source = element("details", "", summary, element("pre", "code", code));
    source.open = true;
    const section = this.#root.appendChild(element("section", "cell", source, outputs));
    return { section, status, outputs };
  }

  /** @param {{id: string, language: string, code: string}} request */
  #ask(request) {
    const approve = element("button", "approve primary", "Approve");
    const deny = element("button", "deny", "Deny");
    /** @param {string} decision */
    const decide = (decision) => {
      approve.disabled = deny.disabled = true;
      this.#post(`${decision}?${new URLSearchParams({ id: request.id })}`);
    };
    approve.onclick = () => decide("approve");
    deny.onclick = () => decide("deny");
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
    cell.outputs.replaceChildren();
    outputs.forEach((output, index) => {
      const query = new URLSearchParams({ cell: id, output: String(index) });
      appendOutput(cell.outputs, output, `${this.#address}frame?${query}`);
    });
  }
}
