import type { Send } from "./Send.js";

/** Sends with `options.fetch`, or the platform's `fetch`. */
export const send: Send = ({ url, headers, body }, sink, { fetch = globalThis.fetch }) => {
  const controller = new AbortController();
  const { signal } = controller;
  let paused: Promise<void> | undefined;
  let endPause: (() => void) | undefined;

  const receive = async (): Promise<void> => {
    const response = await fetch(url.href, { method: "POST", headers, body, signal, redirect: "manual" });
    const reader = response.body?.getReader();
    // A `fetch` that the caller wrote may ignore its signal.
    const cancel = () => void reader?.cancel().catch(() => undefined);
    if (signal.aborted) return cancel();
    signal.addEventListener("abort", cancel);
    sink.onHead({ status: response.status, headers: Object.fromEntries(response.headers) });
    for (let read = await reader?.read(); read?.value; read = await reader?.read()) {
      sink.onChunk(read.value);
      if (paused) await paused;
    }
  };
  receive().then(
    () => sink.onEnd(),
    (error: unknown) => sink.onError(error),
  );

  return {
    pause: () => void (paused ??= new Promise((resolve) => (endPause = resolve))),
    resume: () => {
      paused = undefined;
      endPause?.();
    },
    abort: () => controller.abort(),
  };
};
