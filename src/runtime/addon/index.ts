import { join } from 'node:path';
import load from 'node-gyp-build';
import type { DatabaseAddon } from './database.ts';
import type { DescribeAddon } from './describe.ts';
import type { EmbedAddon } from './embed.ts';
import type { EstimatorsAddon } from './estimators.ts';
import type { ExtractAddon } from './extract.ts';
import type { FilesAddon } from './files.ts';
import type { HandlesAddon } from './handles.ts';
import type { LedgerAddon } from './ledger.ts';
import type { ListsAddon } from './lists.ts';
import type { MapAddon } from './map.ts';
import type { MonitorAddon } from './monitor.ts';
import type { NeuralAddon } from './neural.ts';
import type { PoisoningAddon } from './poisoning.ts';
import type { ScanAddon } from './scan.ts';
import type { SpillAddon } from './spill.ts';
import type { TablesAddon } from './tables.ts';
import type { TraceAddon } from './trace.ts';
import type { WriteAddon } from './write.ts';

export type * from './database.ts';
export type * from './describe.ts';
export type * from './embed.ts';
export type * from './estimators.ts';
export type * from './extract.ts';
export type * from './handles.ts';
export type * from './ledger.ts';
export type * from './lists.ts';
export type * from './map.ts';
export type * from './monitor.ts';
export type * from './neural.ts';
export type * from './poisoning.ts';
export type * from './scan.ts';
export type * from './tables.ts';
export type * from './trace.ts';
export type * from './write.ts';

/** The functions of native/binding/. Each file there has its types in a file here. */
export interface Addon
  extends HandlesAddon,
    FilesAddon,
    DatabaseAddon,
    ScanAddon,
    LedgerAddon,
    SpillAddon,
    ExtractAddon,
    MonitorAddon,
    PoisoningAddon,
    MapAddon,
    DescribeAddon,
    ListsAddon,
    EmbedAddon,
    EstimatorsAddon,
    NeuralAddon,
    TablesAddon,
    TraceAddon,
    WriteAddon {}

// This code runs from a bundle in dist/.
export const packageRoot = join(import.meta.dirname, '..');
export const addon = load<Addon>(packageRoot);
