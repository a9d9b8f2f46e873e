/** An invalid command line, which the CLI detects before it calls the library. */
export class UsageError extends Error {}
