// Loads the worker's modules from memory. It is the script of both the main and the reading thread.
"use strict";

{
  const { compileFunction } = require("node:vm");
  const { isMainThread, workerData } = require("node:worker_threads");

  /** @type {Record<string, string>} */
  const sources = isMainThread ? JSON.parse(process.argv[1]) : workerData.sources;
  /** @type {Map<string, {exports: any}>} */
  const loaded = new Map();
  const builtIn = require;
  // A cell's top-level names become globals, so the modules get their own copies of these.
  const globals = {
    ...{ Array, Atomics, Buffer, Date, Error, JSON, Map, Math, Object, Promise, Set, String },
    ...{ process, setImmediate, setTimeout },
  };

  /** @param {string} specifier */
  const load = (specifier) => {
    if (!specifier.startsWith("./")) return builtIn(specifier);
    const name = specifier.slice(2, -".js".length);
    let module = loaded.get(name);
    if (!module) {
      loaded.set(name, (module = { exports: {} }));
      compileFunction(sources[name], ["require", "module", ...Object.keys(globals)], {
        filename: `<sandbox_guest/node/${name}.js>`,
      })(load, module, ...Object.values(globals));
    }
    return module.exports;
  };

  if (isMainThread) {
    // Only this script has a module loader behind its `import`.
    load("./worker.js").main(sources, (/** @type {string} */ name, /** @type {any} */ options) =>
      import(name, options),
    );
  } else {
    load("./requests.js").read(workerData.state);
  }
}
