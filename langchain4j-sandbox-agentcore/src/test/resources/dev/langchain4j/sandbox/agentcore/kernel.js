// The test server's JavaScript kernel: one JSON request a line in, one JSON result a line out.
"use strict";

const readline = require("node:readline");
const util = require("node:util");
const vm = require("node:vm");

/** @param {{code: string, language: string}} request */
async function run({ code, language }) {
  const result = { stdout: "", stderr: "", exitCode: 0 };
  console.log = (...values) => (result.stdout += util.format(...values) + "\n");
  console.error = (...values) => (result.stderr += util.format(...values) + "\n");
  try {
    const compiler = language === "typescript" && require(String(process.env.TYPESCRIPT));
    await vm.runInThisContext(compiler ? compiler.transpile(code, { target: "es2022" }) : code);
  } catch (error) {
    result.stderr += `${error}\n`;
    result.exitCode = 1;
  }
  process.stdout.write(JSON.stringify(result) + "\n");
}

globalThis.require = require;
readline.createInterface({ input: process.stdin }).on("line", (line) => run(JSON.parse(line)));
