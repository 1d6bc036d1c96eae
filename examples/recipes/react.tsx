import { useMemo, useSyncExternalStore } from "react";
import { agentLoop, EMPTY_STATE, textOf, throttleRender, toState, type Model } from "rx-assistant";
import { share, tap, timer, type Observable } from "rxjs";

/** The latest value of an Observable. Keep `source` the same between renders, with `useMemo`. */
export function useObservable<T>(source: Observable<T>, initial: T): T {
  const store = useMemo(() => {
    let latest = initial;
    const shared = source.pipe(
      tap((value) => (latest = value)),
      // StrictMode unsubscribes and at once subscribes again. Only an unmount that lasts should cancel the request.
      share({ resetOnRefCountZero: () => timer(0) }),
    );
    return {
      read: () => latest,
      subscribe(onChange: () => void) {
        const subscription = shared.subscribe(onChange);
        return () => subscription.unsubscribe();
      },
    };
  }, [source]);
  return useSyncExternalStore(store.subscribe, store.read, store.read);
}

/** Streams the answer to `question`. A new question cancels the request for the old one. */
export function Answer({ model, question }: { model: Model; question: string }) {
  // Nothing is sent until the first subscriber, so a render that React throws away costs nothing.
  const state$ = useMemo(
    () => agentLoop(question, { messages: [] }, { model }).pipe(throttleRender(), toState()),
    [model, question],
  );
  const { status, messages, streamingMessage, errorMessage } = useObservable(state$, EMPTY_STATE);
  const answer = streamingMessage ?? messages.findLast((message) => message.role === "assistant");

  return (
    <>
      <p aria-busy={status !== "idle"}>{answer && textOf(answer)}</p>
      {errorMessage && <p role="alert">{errorMessage}</p>}
    </>
  );
}
