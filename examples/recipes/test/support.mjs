import { startLoopback } from "rx-assistant/testing/server";

/** A provider on loopback that lasts as long as the test. */
export async function startProvider(t, options) {
  const provider = await startLoopback(options);
  t.after(() => provider.close());
  return provider;
}

/** Resolves, once a request is over, with whether the client hung up on it. */
export async function wasHungUp(request) {
  await request.closed;
  return request.hungUp;
}
