// The types of native/binding/job.cc and lifetimes.cc.

/** An object owned by the C++ core. */
export interface Handle<Kind extends string> {
  readonly kind: Kind;
}

/** A cancellation and progress handle. A function that takes one runs on the core's thread pool. */
export type Task = Handle<'task'>;

export interface HandlesAddon {
  createTask(threads: number): Task;
  cancelTask(task: Task): void;
  getTaskProgress(task: Task): { done: number; total: number };

  release(handle: Handle<string>): void;
  /** Tells the garbage collector how much native memory a handle holds. */
  reportSize(handle: Handle<string>, bytes: number): void;
  releaseOnPool(task: Task, handle: Handle<string>): Promise<void>;
}
