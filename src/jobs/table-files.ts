import type { PrepareFile } from '../sinks/columns.ts';
import type { Job } from './job.ts';

/** Returns the files of the output table `name`. The journal records them, so the table resumes. */
export function getTableFiles(job: Job, name: string): PrepareFile {
  return (role) => job.prepareAppend(role === 'data' ? `out/${name}` : `state/${name}.${role}`);
}
