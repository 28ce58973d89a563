// One conversation's files on their way to the server.

import { element } from "./dom.js";
import { put } from "./server.js";

export class Uploads {
  /** A row for each file that is pasted, is being sent or was refused. */
  list = element("ul", "uploads");
  /** Settles when the files that were added so far have been sent or refused. */
  finished = Promise.resolve();
  /** @type {Map<File, HTMLElement>} */
  #pasted = new Map();

  /**
   * Sends a file after those before it, whatever becomes of them.
   * @param {File} file
   * @param {number} maxBytes
   * @param {() => Promise<string>} address gives the conversation's
   */
  add(file, maxBytes, address) {
    const cancel = new AbortController();
    const progress = Object.assign(element("progress", ""), { value: 0, ariaLabel: file.name });
    const row = this.#addRow(file, progress, () => cancel.abort());
    /** @param {string} reason */
    const refuse = (reason) => progress.replaceWith(element("span", "refused", reason));
    if (file.size > maxBytes) {
      refuse(`It is over the limit of ${maxBytes >> 20} MiB.`);
      return;
    }
    this.finished = this.finished
      .then(async () => {
        const url = `${await address()}file?${new URLSearchParams({ path: file.name })}`;
        await put(url, file, (fraction) => (progress.value = fraction), cancel.signal);
        row.remove();
      })
      .catch((error) => refuse(error.message));
  }

  /**
   * Keeps a file to go with the next message, so that the model sees it if it is a picture.
   * @param {File} file
   * @param {number} maxBytes for all pasted files together
   * @returns {boolean} whether there was room
   */
  paste(file, maxBytes) {
    if (this.pasted.reduce((sum, { size }) => sum + size, file.size) > maxBytes) return false;
    const state = element("span", "pasted", "goes with your message");
    this.#pasted.set(file, this.#addRow(file, state, () => this.forget(file)));
    return true;
  }

  get pasted() {
    return [...this.#pasted.keys()];
  }

  /** @param {File} file one that was pasted */
  forget(file) {
    this.#pasted.get(file)?.remove();
    this.#pasted.delete(file);
  }

  /**
   * @param {File} file
   * @param {HTMLElement} state
   * @param {() => void} onRemove
   */
  #addRow(file, state, onRemove) {
    const remove = element("button", "remove", "×");
    const row = element("li", "", element("span", "name", file.name), state, remove);
    Object.assign(remove, { type: "button", ariaLabel: `Remove ${file.name}` });
    remove.onclick = () => {
      onRemove();
      row.remove();
    };
    return this.list.appendChild(row);
  }
}

/**
 * @param {File} file
 * @returns {Promise<{name: string, base64: string}>}
 */
export function encode(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => {
      resolve({ name: file.name, base64: String(reader.result).split("base64,")[1] ?? "" });
    };
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}
