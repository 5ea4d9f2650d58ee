version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nilnesserr
    - rowserrcheck
    - unconvert
    - unparam
  settings:
    gocritic:
      # These judge style, or code that is right as it stands.
      disabled-checks: [appendAssign, ifElseChain, singleCaseSwitch]
    staticcheck:
      # The defaults, less the QF checks, which are refactorings and not faults.
      checks: [all, -QF*, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022]
  exclusions:
    presets: [std-error-handling]
    rules:
      # A test helper's parameter documents the call, even if every call agrees.
      - path: _test\.go
        linters: [unparam]
        text: always receives

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
