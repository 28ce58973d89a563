// Turns TypeScript into JavaScript with the image's compiler. Types are removed, not checked.
"use strict";

const { SourceMap } = require("node:module");
const { requireInstalled } = require("./modules.js");

/** @type {any} */
let compiler;

function load() {
  try {
    compiler ??= requireInstalled("typescript");
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "MODULE_NOT_FOUND") throw error;
  }
  if (!compiler?.transpileModule) {
    throw new Error("TypeScript is not installed in this sandbox; send plain JavaScript instead");
  }
  return compiler;
}

/**
 * @param {string} source
 * @returns {{code: string, sourceLine: (line: number) => number}} with lines counted from 1
 * @throws {SyntaxError} with a `loc`, as acorn's
 */
function transpile(source) {
  const ts = load();
  // A later cell may use an import that this one does not.
  const keepImports = parseInt(ts.version) < 5 ? "preserveValueImports" : "verbatimModuleSyntax";
  const result = ts.transpileModule(source, {
    reportDiagnostics: true,
    compilerOptions: {
      target: ts.ScriptTarget.ES2022 ?? ts.ScriptTarget.ESNext,
      module: ts.ModuleKind.ESNext,
      experimentalDecorators: true,
      sourceMap: true,
      [keepImports]: true,
    },
  });
  const problem = result.diagnostics.find((/** @type {any} */ found) => found.file);
  if (problem) {
    const { line, character } = problem.file.getLineAndCharacterOfPosition(problem.start);
    const error = new SyntaxError(ts.flattenDiagnosticMessageText(problem.messageText, "\n"));
    throw Object.assign(error, { loc: { line: line + 1, column: character } });
  }
  /** @param {number} line */
  const sourceLine = (line) => {
    const entry = new SourceMap(JSON.parse(result.sourceMapText)).findEntry(line - 1, 1 << 20);
    return "originalLine" in entry ? entry.originalLine + 1 : line;
  };
  return { code: result.outputText, sourceLine };
}

module.exports = { transpile };
