name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: rustup default 1.95 && rustup component add clippy rustfmt
      - uses: Swatinem/rust-cache@v2
      - uses: actions/setup-node@v5
        with: { node-version: 20 }
      - uses: mamba-org/setup-micromamba@v3
      - run: bash .ci/run
      # Apart from .ci/run, because it fetches the RustSec database and can fail with no change here.
      - run: target/ci/bin/cargo-deny --locked check --config .ci/deny.toml advisories

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - uses: actions/setup-node@v5
        with: { node-version: 20 }
      - run: cargo test --locked --no-fail-fast
        env:
          # These runners lack some outside programs. Tests that need one print a skip.
          CI: "false"

  compose:
    strategy:
      fail-fast: false
      matrix:
        files: [docker-compose.yml, "docker-compose.yml:docker-compose.postgres.yml"]
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      COMPOSE_FILE: ${{ matrix.files }}
    steps:
      - uses: actions/checkout@v5
      - run: printf 'REPORTQ_TOKEN=%s\nPOSTGRES_PASSWORD=%s\n' "$(openssl rand -hex 32)" "$(openssl rand -hex 32)" > .env
      - run: docker compose up --wait --scale worker=3
      - run: docker compose cp report/assets/sample.csv web:/tmp/sample.csv
      - run: docker compose exec -T web reportq submit /tmp/sample.csv --wait
        timeout-minutes: 5
      - if: failure()
        run: docker compose logs
