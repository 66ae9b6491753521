# The scripts share one scope. Each names what it takes from the others and what it gives.
root: true
extends: eslint:recommended
env:
  browser: true
  es6: true
parserOptions:
  ecmaVersion: 2018
rules:
  curly: [error, multi-or-nest, consistent]
  eqeqeq: error
  indent: [error, 2, {CallExpression: {arguments: off}}]
  max-len: [error, 100]
  max-lines-per-function: [error, 60]
  no-shadow: error
  no-var: error
  prefer-const: error
  quotes: [error, double]
  semi: error
  # Names come from traced programs, and must never be read as markup.
  no-restricted-properties:
    - error
    - property: innerHTML
    - property: outerHTML
    - property: insertAdjacentHTML
