version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nilnil
    - nolintlint
    - revive
    - unconvert
    - unparam
    - wastedassign
  settings:
    misspell:
      ignore-rules: [defualt] # the tests of tag errors misspell it on purpose
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-return
        - name: error-strings
        - name: indent-error-flow
        - name: unused-parameter
  exclusions:
    generated: strict
    presets:
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
