// Rebuilds models/flow.model from the data under TSGN_DATA. docs/model-card.md describes both.

import { join } from 'node:path';
import { readCohorts, trainOnCohorts } from './cohorts.ts';

const dataDirectory = process.env.TSGN_DATA;
if (!dataDirectory) throw new Error('Set TSGN_DATA to the directory that holds cohorts/.');

const cohorts = await readCohorts(dataDirectory);
using detector = await trainOnCohorts(cohorts, { onWarning: (message) => console.warn(message) });
await detector.save(join('models', 'flow.model'), { overwrite: true });
console.log(`Saved models/flow.model. It flags scores above ${detector.threshold().toFixed(4)}.`);
