"use strict";

const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["**/target/", ".tools/", "demo-output/"] },
  js.configs.recommended,
  {
    languageOptions: { sourceType: "commonjs", globals: globals.node },
    rules: {
      eqeqeq: "error",
      "max-len": ["error", { code: 100 }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["samples/**/*.js"],
    languageOptions: { sourceType: "module", globals: globals.browser },
  },
];
