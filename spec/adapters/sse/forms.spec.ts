import { createServer, get } from "node:http";
import { text } from "node:stream/consumers";
import { setImmediate as tick } from "node:timers/promises";
import { firstValueFrom, NEVER, Observable, of, Subject, take, toArray } from "rxjs";
import { TestScheduler } from "rxjs/testing";
import { createRunRegistry, jsonEvents, startRun, toMessageEvents, toSseResponse } from "rx-assistant";
import { writeSse } from "rx-assistant/node";
import { readWithHeartbeats } from "../../../adapters/sse/SseReply.js";
import { answerOf, outcomeOf, until } from "../runs/serve.js";
import { asSessionEvents, written } from "../wire/randomResponse.js";

const start = () => of(...asSessionEvents(written((builder) => builder.append(builder.startText(), "Hi"))));
const post = { method: "POST", headers: {} };

/** A reply of `count` events of 64 KiB, which writes only when it may. */
function bigReply(count) {
  const progress = { sent: 0 };
  const read = (whenReady) =>
    new Observable((subscriber) => {
      const write = () => {
        while (progress.sent < count) {
          const ready = whenReady();
          if (ready) return void ready.then(write);
          progress.sent++;
          subscriber.next([{ data: "x".repeat(65_536) }]);
        }
        subscriber.complete();
      };
      write();
    });
  return { reply: { status: 200, read }, progress };
}

describe("toSseResponse", () => {
  it("serves a run to the client from a web Request", async () => {
    const runs = createRunRegistry();
    const fetch = (url, init) => toSseResponse(runs.handle(new Request(url, init), { start }));

    expect(answerOf(await outcomeOf(startRun("http://127.0.0.1/chat?room=1", { fetch })))).toBe("Hi");
    expect((await fetch("http://127.0.0.1/chat", { headers: { "last-event-id": "end" } })).status).toBe(204);
    await runs.close();
  });

  it("reads no faster than its body is read", async () => {
    const { reply, progress } = bigReply(10);
    const reader = (await toSseResponse(reply)).body.getReader();
    await reader.read();
    await tick();
    await reader.cancel();

    expect(progress.sent).toBe(1);
  });

  it("unsubscribes when its body is cancelled", async () => {
    const values = new Subject();
    const reader = (await toSseResponse(jsonEvents(values))).body.getReader();
    const first = reader.read();
    await until(() => values.observed);
    values.next({ text: "a\nb" });

    expect(new TextDecoder().decode((await first).value)).toBe('data:{"text":"a\\nb"}\n\n');
    await reader.cancel();
    expect(values.observed).toBe(false);
  });
});

describe("writeSse", () => {
  it("waits for a client that is not reading, and loses nothing", async () => {
    const { reply, progress } = bigReply(512);
    const server = createServer((_req, res) => writeSse(res, reply));
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    const response = await new Promise((resolve) => get({ host: "127.0.0.1", port: server.address().port }, resolve));
    for (let n = 0; n < 1000; n++) await tick();

    expect(progress.sent).toBeLessThan(400);
    expect(await text(response)).toHaveLength(512 * (65_536 + "data:\n\n".length));
    server.close().closeAllConnections();
  });
});

describe("toMessageEvents", () => {
  it("gives every event an id, and tells an EventSource not to come back after the end", async () => {
    const runs = createRunRegistry();
    const events = await firstValueFrom(toMessageEvents(runs.handle(post, { start })).pipe(toArray()));

    expect(events.every(({ id }) => id)).toBe(true);
    expect(events.at(-1)).toEqual({ type: "end", id: "end", data: "{}", retry: 2 ** 31 - 1 });
    await runs.close();
  });

  it("repeats the last id on a heartbeat, which Nest would otherwise number itself", async () => {
    const reply = { status: 200, read: () => of([{ id: "7", data: "1" }], []) };

    expect((await firstValueFrom(toMessageEvents(reply).pipe(take(2), toArray())))[1]).toMatchObject({
      type: "heartbeat",
      id: "7",
    });
  });
});

describe("a reply", () => {
  it("has a heartbeat every 15 seconds", () => {
    new TestScheduler((actual, expected) => expect(actual).toEqual(expected)).run(({ expectObservable }) => {
      const batches = readWithHeartbeats(jsonEvents(NEVER), () => undefined);

      expectObservable(batches, "31s !").toBe("15s h 14999ms h", { h: [] });
    });
  });
});
