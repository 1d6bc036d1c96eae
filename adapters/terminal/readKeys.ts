import { emitKeypressEvents, type Key } from "node:readline";
import type { Readable } from "node:stream";
import { Observable } from "rxjs";

const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";

/** Emits each key that is pressed, and each bracketed paste as one string. It completes when the input ends. */
export function readKeys(input: Readable): Observable<Key | string> {
  return new Observable((subscriber) => {
    let pasted: string[] | undefined;
    const onKey = (_: unknown, key: Key): void => {
      if (!pasted) {
        if (key.sequence === PASTE_START) pasted = [];
        else subscriber.next(key);
        return;
      }
      pasted.push(key.sequence!);
      // By text, not by key: an unfinished sequence at the end of a paste swallows the start of the end marker.
      if (!key.sequence!.endsWith("~") || !pasted.slice(-PASTE_END.length).join("").endsWith(PASTE_END)) return;
      const text = pasted.join("").slice(0, -PASTE_END.length);
      pasted = undefined;
      subscriber.next(text.replace(/\r\n?/g, "\n"));
    };
    // A terminal that has hung up gives an error in place of an end.
    const onEnd = (): void => subscriber.complete();
    emitKeypressEvents(input);
    input.on("keypress", onKey).on("end", onEnd).on("error", onEnd).resume();
    return () => input.off("keypress", onKey).off("end", onEnd).off("error", onEnd).pause();
  });
}
