packages:
  - packages/core
  - packages/tsdnn
  - packages/xpu/*
  - packages/compute/*
  - packages/graph/*
  - tools/conformance
  - tools/kernel-checks
  - tools/manual
  - tools/peers
  - tools/release
  - tools/soak
  - tools/support-table
  - examples/*

# These work without their install scripts, which would download binaries.
allowBuilds:
  esbuild: false
  onnxruntime-node: false
  protobufjs: false
  webgpu: false

# Any test may import any package. As dependencies these would form cycles, and the root cannot list them, since npm
# reads its manifest when it installs tsdnn from a git URL.
publicHoistPattern:
  - "@tsdnn/*"
  - tsdnn
