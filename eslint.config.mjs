import js from "@eslint/js";
import stylistic from "@stylistic/eslint-plugin";
import { defineConfig } from "eslint/config";
import globals from "globals";

// The report's scripts share one scope. Each names what it takes from the others and what it gives.
export default defineConfig({
  files: ["user/output/html/assets/*.js"],
  extends: [js.configs.recommended],
  plugins: { stylistic },
  languageOptions: { sourceType: "script", globals: globals.browser },
  rules: {
    "curly": ["error", "multi-or-nest", "consistent"],
    "eqeqeq": "error",
    "max-lines-per-function": ["error", 60],
    "no-shadow": "error",
    "no-var": "error",
    "prefer-const": "error",
    // Names come from traced programs, and must never be read as markup.
    "no-restricted-properties": [
      "error",
      { property: "innerHTML" },
      { property: "outerHTML" },
      { property: "insertAdjacentHTML" },
    ],
    "stylistic/indent": ["error", 2, { CallExpression: { arguments: "off" } }],
    "stylistic/max-len": ["error", 100],
    "stylistic/quotes": ["error", "double"],
    "stylistic/semi": "error",
  },
});
