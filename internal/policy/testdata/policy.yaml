# Errors 90 days, staging 7, the rest 30.
tenant: default
rules:
  - keep: 30d
    max_string_bytes: 65536
  - outcome: error
    keep: 90d
  - environment: staging
    keep: 7d
    tier: inline
  - service: billing
    tier: structure
  - service: café
    environment: staging
    keep: 12h
    keep_media: true
