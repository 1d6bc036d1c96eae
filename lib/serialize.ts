/**
 * Wraps `handle` so that a call made while it is running waits its turn (law 5).
 * It is also a trampoline: a handler that calls itself does not deepen the stack (law 6).
 */
export function serialize<T>(handle: (item: T) => void): (item: T) => void {
  let waiting: T[] | undefined;
  let busy = false;
  return (item) => {
    if (busy) {
      (waiting ??= []).push(item);
      return;
    }
    busy = true;
    try {
      handle(item);
      while (waiting) {
        const batch = waiting;
        waiting = undefined;
        for (const next of batch) handle(next);
      }
    } finally {
      busy = false;
    }
  };
}
