import { stream, throttleRender, toText, type Model, type StreamFn } from "rx-assistant";
import { distinctUntilChanged, EMPTY, map, startWith, switchMap, timer, type Observable } from "rxjs";

const PAUSE_MS = 300;
const systemPrompt = "Continue the user's sentence. Reply with the continuation only.";

/** Suggests how to go on whenever the typing pauses. A failed request suggests nothing more, and the next one works. */
export function suggestions(typed$: Observable<string>, model: Model, streamFn: StreamFn = stream): Observable<string> {
  const suggest = (content: string) =>
    streamFn(model, { systemPrompt, messages: [{ role: "user", content }] }, { maxTokens: 40, maxRetries: 0 });

  return typed$.pipe(
    map((text) => text.trim()),
    distinctUntilChanged(),
    // With `debounceTime` before it, the old request would go on, and show stale text, until the next pause.
    switchMap((text) =>
      (text ? timer(PAUSE_MS) : EMPTY).pipe(
        switchMap(() => suggest(text)),
        throttleRender(),
        toText(),
        startWith(""),
      ),
    ),
    distinctUntilChanged(),
  );
}
