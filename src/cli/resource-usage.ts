import { availableParallelism } from 'node:os';

/**
 * Describes the process's time and memory so far. The serial share is the fraction s of the CPU time
 * that explains the wall time by Amdahl's law: wall = cpu * (s + (1 - s) / threads).
 */
export function formatResourceUsage(threads = Infinity): string {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  const wallSeconds = performance.now() / 1000;
  const cpuSeconds = (userCPUTime + systemCPUTime) / 1e6;
  const coreCount = Math.min(threads, availableParallelism());
  const serialShare = ((coreCount * wallSeconds) / cpuSeconds - 1) / (coreCount - 1);
  const percent = (100 * Math.min(1, Math.max(0, serialShare))).toFixed(1);
  return [
    `Wall time: ${wallSeconds.toFixed(2)} s`,
    `CPU time: ${cpuSeconds.toFixed(2)} s`,
    `Peak memory: ${Math.round((maxRSS * 1024) / 1e6)} MB`,
    ...(coreCount > 1 ? [`Serial share: ${percent}% on ${coreCount} cores`] : []),
  ].join('\n');
}
