// Copies the built addon to prebuilds/, where node-gyp-build finds it in an installed package.

import { copyFileSync, mkdirSync } from 'node:fs';

const directory = `prebuilds/${process.platform}-${process.arch}`;
const report: { header?: { glibcVersionRuntime?: string } } = process.report.getReport();
const isGlibc = report.header?.glibcVersionRuntime !== undefined;
const libc = process.platform === 'linux' ? (isGlibc ? '.glibc' : '.musl') : '';
mkdirSync(directory, { recursive: true });
copyFileSync('build/Release/tsgn.node', `${directory}/tsgn${libc}.node`);
