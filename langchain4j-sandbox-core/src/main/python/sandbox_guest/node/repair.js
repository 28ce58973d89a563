// Mends code as models send it. Code that parses as it stands is never changed.
"use strict";

/** @type {Record<string, string>} */
const ESCAPES = { n: "\n", t: "\t", r: "\r", '"': '"', "'": "'", "\\": "\\" };
const STRING_OR_BREAK = /("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`)|\\([nrt])/g;
// Older parsers refuse these, and JSON is imported without them.
const JSON_TYPE = String.raw`\{\s*type\s*:\s*["']json["']\s*\}`;
const IN_DECLARATION = String.raw`(?<=["'])\s*(?:with|assert)\s*${JSON_TYPE}`;
const IN_CALL = String.raw`,\s*\{\s*(?:with|assert)\s*:\s*${JSON_TYPE}\s*\}`;
const IMPORT_ATTRIBUTES = new RegExp(`${IN_DECLARATION}|${IN_CALL}`, "g");

/**
 * @param {string} source
 * @returns {string[]} other readings of code that does not parse, the likeliest first
 */
function candidates(source) {
  const text = source.replace(/^[\ufeff\u200b]+/, "").trim();
  const readings = [text];
  if (text.includes("\\n") && !text.includes("\n")) {
    const everywhere = text.replace(/\\(.)/g, (all, letter) => ESCAPES[letter] ?? all);
    const between = text.replace(STRING_OR_BREAK, (_, string, letter) => string ?? ESCAPES[letter]);
    readings.push(everywhere, between);
  }
  if (text.startsWith("{") && text.endsWith("}")) readings.push(`(${text})`);
  readings.push(text.replace(IMPORT_ATTRIBUTES, ""));
  return [...new Set(readings)].filter((reading) => reading !== source);
}

/**
 * @template T
 * @param {string} source
 * @param {(source: string) => T} parse
 * @returns {{source: string, parsed: T}}
 * @throws the source's own syntax error, where no repair helps
 */
function parseOrRepair(source, parse) {
  try {
    return { source, parsed: parse(source) };
  } catch (error) {
    for (const candidate of candidates(source)) {
      try {
        return { source: candidate, parsed: parse(candidate) };
      } catch {
        continue;
      }
    }
    throw error;
  }
}

module.exports = { parseOrRepair };
