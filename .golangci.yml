version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, nolintlint, revive, rowserrcheck, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
