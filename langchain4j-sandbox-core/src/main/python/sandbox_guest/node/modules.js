// `require` and `import` for cells: from the workspace first, then from what the image installed.
"use strict";

const { createRequire } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

/** @typedef {(name: string, options?: object) => Promise<any>} Importer */

const filename = path.resolve("cell.js");
const requireHere = createRequire(filename);
const GLOBAL_FOLDERS = [
  path.resolve(process.execPath, "../../lib/node_modules"),
  "/usr/local/lib/node_modules",
  "/usr/share/nodejs",
];

const meta = { url: pathToFileURL(filename).href, filename, dirname: path.dirname(filename) };

/**
 * @param {string} name
 * @returns {string | undefined}
 */
function resolve(name) {
  for (const place of [name, ...GLOBAL_FOLDERS.map((folder) => path.join(folder, name))]) {
    try {
      return requireHere.resolve(place);
    } catch {
      if (name.startsWith(".")) break;
    }
  }
  return undefined;
}

/** @param {string} name */
function requireInstalled(name) {
  return requireHere(resolve(name) ?? name);
}

/**
 * @param {Importer} nativeImport
 * @returns {Importer} one that also finds JSON, a path without its extension, and global packages
 */
function importer(nativeImport) {
  return async (specifier, options) => {
    const name = String(specifier);
    const file = resolve(name);
    if (file?.endsWith(".json")) return { default: requireHere(file) };
    try {
      return await nativeImport(name, options);
    } catch (error) {
      const { code = "" } = /** @type {NodeJS.ErrnoException} */ (error);
      if (!file || !/MODULE_NOT_FOUND|DIR_IMPORT/.test(code)) throw error;
      return nativeImport(pathToFileURL(file).href, options);
    }
  };
}

/** Gives cells the names of a CommonJS script that was run directly. */
function install() {
  const main = { id: ".", filename, exports: {} };
  const require = Object.assign(requireInstalled.bind(null), requireHere, { main });
  const names = { module: main, exports: main.exports, __dirname: meta.dirname };
  Object.assign(globalThis, names, { require, __filename: filename });
  process.argv = [process.execPath, filename];
  process.execArgv = [];
}

module.exports = { importer, install, meta, requireInstalled };
