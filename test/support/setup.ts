import * as fc from 'fast-check';

// For the tests that load ONNX Runtime themselves. Each test file has a process of its own.
process.env.ORT_DISABLE_TELEMETRY = '1';

fc.configureGlobal({
  seed: Number(process.env.TSGN_SEED ?? 1),
  numRuns: Number(process.env.TSGN_RUNS ?? 150),
});
