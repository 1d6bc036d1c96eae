/**
 * Wraps a task that never rejects, so that it runs once at a time. Any number of calls made before a run begins are
 * served by that one run.
 */
export function coalesce(task: () => Promise<void>): () => void {
  let tail = Promise.resolve();
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    tail = tail.then(() => {
      isDue = false;
      return task();
    });
  };
}
