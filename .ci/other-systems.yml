channels: [conda-forge, nodefaults]
dependencies:
  - rust=1.96.0
  - rust-std-aarch64-apple-darwin=1.96.0
  - rust-std-x86_64-pc-windows-msvc=1.96.0
