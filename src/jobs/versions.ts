/** The `format` field of a manifest. */
export const manifestFormat = 'tsgn-manifest';

/** The version of the manifest's and the journal's schema. */
export const manifestVersion = 1;

/** Increment this when equal inputs may produce different parts, so that old jobs do not resume. */
export const batchingVersion = 3;
