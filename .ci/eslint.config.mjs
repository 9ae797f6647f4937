import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target", "**/vendor", "**/*.min.js"] },
  js.configs.recommended,
  { files: ["web/**", "cli/src/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["web/**", "cli/src/**"], languageOptions: { globals: globals.node } },
];
