// Finds and makes elements, and shows problems.

/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

/** @param {string} id */
export const $ = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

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
 * Does what the user asked for, and shows why if it fails.
 * @param {() => Promise<unknown>} action
 */
export function attempt(action) {
  $("problem").textContent = "";
  action().catch((error) => ($("problem").textContent = error.message));
}
