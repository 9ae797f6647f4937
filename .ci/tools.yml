channels: [conda-forge, nodefaults]
dependencies:
  - actionlint=1.7.12
  - bicep=0.29.47
  - cargo-deny=0.19.0
  - cargo-machete=0.9.1
  - docker-compose=5.5.1
  - geckodriver=0.37.1
  - shellcheck=0.11.0
