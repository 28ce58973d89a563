// Shows a cell's outputs. All of it is untrusted, so nothing here parses HTML.

import { element } from "./dom.js";

/**
 * @typedef {{columns: string[], rows: string[][]}} Table
 * @typedef {object} Output
 * @property {string} kind
 * @property {string} text
 * @property {string} [image]
 * @property {Table} [table]
 * @property {"html" | "chart"} [frame]
 * @property {string} [note] what is left out of it
 */

const MAX_LIVE_CHARACTERS = 256 << 10;
const LEFT_OUT = "Some output is left out until the cell ends.";

/** One cell's outputs. A box of text stays at its end, unless the reader has scrolled away. */
export class Outputs {
  root = element("div", "outputs");
  #next = 0;

  /**
   * Adds what a running cell wrote.
   * @param {{index: number, output: Output}[]} pieces
   */
  extend(pieces) {
    const next = this.#next;
    this.#next = (pieces.at(-1)?.index ?? 0) + 1;
    this.#following(() => {
      pieces.forEach(({ output }) => this.#append(output));
      if (this.#trim() || this.#next - next > pieces.length) this.root.dataset.cut = LEFT_OUT;
    });
  }

  /**
   * Shows all outputs of a cell that has ended.
   * @param {Output[]} outputs
   * @param {(index: number) => string} frameAddress
   */
  replace(outputs, frameAddress) {
    this.#following(() => {
      delete this.root.dataset.cut;
      this.root.replaceChildren();
      outputs.forEach((output, index) => this.#append(output, frameAddress(index)));
    });
  }

  /** @param {() => void} change */
  #following(change) {
    const boxes = () => [...this.root.querySelectorAll(".stdout, .stderr, .error")];
    const places = boxes().map(({ scrollTop, scrollLeft, scrollHeight, clientHeight }) => ({
      top: scrollHeight - scrollTop - clientHeight < 5 ? undefined : scrollTop,
      left: scrollLeft,
    }));
    change();
    for (const box of this.root.querySelectorAll("pre")) {
      box.textContent = asOnTerminal(box.textContent ?? "");
    }
    boxes().forEach((box, i) =>
      box.scrollTo(places[i]?.left ?? 0, places[i]?.top ?? box.scrollHeight),
    );
  }

  /** Drops the oldest text of a cell that prints without end, and says whether it did. */
  #trim() {
    let excess = (this.root.textContent ?? "").length - MAX_LIVE_CHARACTERS;
    const needed = excess > 0;
    for (const box of this.root.querySelectorAll("pre")) {
      if (excess <= 0) break;
      const text = box.textContent ?? "";
      if (text.length <= excess) box.remove();
      else box.textContent = text.slice(excess);
      excess -= text.length;
    }
    return needed;
  }

  /**
   * @param {Output} output
   * @param {string} [frameAddress] where its frame is served, once the cell has ended
   */
  #append(output, frameAddress) {
    const { text, note } = output;
    if (output.image) {
      const picture = { src: output.image, alt: text, tabIndex: 0 };
      this.root.append(Object.assign(element("img", ""), picture));
    } else if (output.table) {
      this.root.append(table(output.table));
    } else if (output.frame && frameAddress) {
      const frame = element("iframe", output.frame);
      frame.setAttribute("sandbox", output.frame === "chart" ? "allow-scripts" : "");
      const title = output.frame === "chart" ? text : "Output";
      this.root.append(Object.assign(frame, { title, loading: "lazy", src: frameAddress }));
    } else {
      const kind = output.kind.toLowerCase();
      const last = this.root.lastElementChild;
      const continues = kind.startsWith("std") && last?.className === kind;
      (continues ? last : this.root.appendChild(element("pre", kind))).append(text);
    }
    if (note) this.root.append(element("p", "cut", note));
  }
}

/** @param {Table} table */
function table({ columns, rows }) {
  /** @type {(tag: "th" | "td", values: string[]) => HTMLElement} */
  const row = (tag, values) => element("tr", "", ...values.map((text) => element(tag, "", text)));
  const shown = element("table", "", row("th", columns), ...rows.map((cells) => row("td", cells)));
  return element("div", "table", shown);
}

/**
 * Drops colour codes, and all but the last state of a line that a progress bar redraws.
 * @param {string} text
 */
function asOnTerminal(text) {
  return text
    .replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "") // eslint-disable-line no-control-regex
    .split("\n")
    .map((line) => line.slice(line.lastIndexOf("\r", line.length - 2) + 1))
    .join("\n");
}
