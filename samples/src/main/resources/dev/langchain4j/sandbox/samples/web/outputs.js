// Shows a cell's outputs. All of it is untrusted, so nothing here parses HTML.

/**
 * @typedef {{columns: string[], rows: string[][], totalRows: number}} Table
 * @typedef {{kind: string, text: string, html?: boolean, image?: string, table?: Table}} Output
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children a string becomes text
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {HTMLElement} parent
 * @param {Output} output
 * @param {string} [frameAddress] where its HTML is served, once the cell has ended
 */
export function appendOutput(parent, output, frameAddress) {
  if (output.image) {
    parent.append(Object.assign(element("img", ""), { src: output.image, alt: output.text }));
  } else if (output.table) {
    parent.append(table(output.table));
  } else if (output.html && frameAddress) {
    const frame = element("iframe", "");
    frame.setAttribute("sandbox", "");
    parent.append(Object.assign(frame, { title: "Output", src: frameAddress }));
  } else {
    const kind = output.kind.toLowerCase();
    const last = parent.lastElementChild;
    const continues = kind.startsWith("std") && last?.className === kind;
    const block = continues ? last : parent.appendChild(element("pre", kind));
    block.textContent = asOnTerminal(block.textContent + output.text);
  }
}

/** @param {Table} table */
function table({ columns, rows, totalRows }) {
  /** @type {(tag: "th" | "td", values: string[]) => HTMLElement} */
  const row = (tag, values) => element("tr", "", ...values.map((text) => element(tag, "", text)));
  const shown = element("table", "", row("th", columns), ...rows.map((cells) => row("td", cells)));
  if (totalRows > rows.length) {
    shown.createCaption().append(`${rows.length} of ${totalRows} rows`);
  }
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
