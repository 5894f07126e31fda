// Paths are from the root of the repository, where `run` starts ESLint.

import js from "@eslint/js";
import globals from "globals";

const PARSES_MARKUP = [
  "innerHTML",
  "outerHTML",
  "insertAdjacentHTML",
  "setHTMLUnsafe",
  "createContextualFragment",
  "srcdoc",
];

const UNBUNDLED = [
  "ImportExpression",
  "ImportDefaultSpecifier",
  "ImportDeclaration[specifiers.length=0]",
  "ExportDefaultDeclaration",
  "ExportAllDeclaration",
  "ExportSpecifier",
  "ExportNamedDeclaration > VariableDeclaration[kind!='const']",
];

export default [
  js.configs.recommended,
  { rules: { curly: "error", eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["crates/byline-server/web/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-console": "error",
      "no-restricted-syntax": [
        "error",
        ...UNBUNDLED.map((selector) => ({
          selector,
          message: "pages/bundle.rs cannot join this.",
        })),
      ],
      "no-restricted-properties": [
        "error",
        ...PARSES_MARKUP.map((property) => ({ property, message: "Build with page/dom.js." })),
      ],
    },
  },
  {
    files: ["tests/browser/**/*.js"],
    // Some of a test's functions run in the page.
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
