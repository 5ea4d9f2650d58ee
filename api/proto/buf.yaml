version: v2
modules:
  - path: .
    excludes: [tools]
lint:
  use: [STANDARD]
