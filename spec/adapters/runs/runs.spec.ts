import { concat, filter, firstValueFrom, NEVER, of, throwError } from "rxjs";
import {
  agentLoop,
  attachRun,
  createRunRegistry,
  createSession,
  defineTool,
  FailureError,
  startRun,
  toState,
} from "rx-assistant";
import { createFaux, failure, stall, toolCall } from "rx-assistant/testing";
import { ANSWER, answerOf, eventsOf, guardedTool, isDelta, outcomeOf, quickly, serve, until } from "./serve.js";

const context = { messages: [] };
const endless = () => "word ".repeat(20_000);
const firstDelta = (run) => firstValueFrom(run.pipe(filter(isDelta)));
const firstApproval = (run) => firstValueFrom(run.pipe(filter(({ approval }) => approval === "pending")));
const deltasOf = (events) =>
  events
    .filter(isDelta)
    .map((event) => event.assistantMessageEvent.delta)
    .join("");

describe("a run over HTTP", () => {
  it("starts when first subscribed, once for all subscribers, and is not asked for again once finished", async () => {
    const { url, faux, requests } = await serve();
    const run = startRun(url, { body: { prompt: "Hello" } });
    const [events, state] = await Promise.all([eventsOf(run), outcomeOf(run)]);

    expect(deltasOf(events)).toBe(ANSWER);
    expect(await outcomeOf(run)).toEqual(state);
    expect(faux.requests.map(({ prompt }) => prompt)).toEqual(['{"prompt":"Hello"}']);
    expect(requests).toHaveLength(1);
  });

  it.each([
    ["a bare response", ({ model, streamFn }) => streamFn(model, { messages: [{ role: "user", content: "Hi" }] })],
    ["a Promise of a loop", async ({ model, streamFn }) => agentLoop("Hi", context, { model, streamFn })],
    ["a session's prompt", ({ model, streamFn }) => ({ session: createSession({ model, streamFn }), prompt: "Hi" })],
  ])("gives session events for %s", async (_name, source) => {
    const { url } = await serve({ start: () => source(createFaux({ responses: [ANSWER] })) });
    const events = await eventsOf(startRun(url));

    expect(deltasOf(events)).toBe(ANSWER);
    expect(events.at(-1)).toEqual({ type: "agent_settled" });
  });

  describe("on a bad connection", () => {
    /** Cuts each response in the middle of an event, after about `bytes` bytes. */
    const cutAfter = (bytes) => (_req, res) => {
      const write = res.write.bind(res);
      let left = bytes;
      res.write = (text) => {
        if (left <= 0) return true;
        const part = Buffer.from(text).subarray(0, left);
        return (left -= part.length) > 0 ? write(part) : write(part, () => res.destroy());
      };
    };

    it("loses and repeats nothing, however often it is cut", async () => {
      const { url, faux, requests } = await serve({ intercept: cutAfter(431) });
      const run = startRun(url, { retry: { ...quickly.retry, maxAttempts: 2 } });
      const reconnecting = [];
      run.reconnecting$.subscribe((value) => reconnecting.push(value));

      expect(deltasOf(await eventsOf(run))).toBe(ANSWER);
      expect(requests.length).toBeGreaterThan(3);
      expect(faux.requests).toHaveLength(1);
      expect([...reconnecting.slice(0, 3), reconnecting.at(-1)]).toEqual([false, true, false, false]);
    });

    it("starts one run when the POST is cut before its first byte", async () => {
      let cuts = 2;
      const intercept = async (_req, res, handle) => cuts-- > 0 && (await handle()) && res.destroy();
      const { url, faux, requests } = await serve({ intercept });

      expect(answerOf(await outcomeOf(startRun(url, quickly)))).toBe(ANSWER);
      expect(requests.map(({ method }) => method)).toEqual(["POST", "POST", "POST"]);
      expect(faux.requests).toHaveLength(1);
    });

    it("repeats nothing when a proxy drops Last-Event-ID", async () => {
      const intercept = (req, res) => (
        delete req.headers["last-event-id"],
        req.method === "POST" && cutAfter(900)(req, res)
      );
      const { url } = await serve({ intercept });

      expect(deltasOf(await eventsOf(startRun(url, quickly)))).toBe(ANSWER);
    });

    it("names the cause when a proxy drops the query", async () => {
      const { url, faux } = await serve({ intercept: (req) => void (req.url = "/chat") });

      expect((await outcomeOf(startRun(url))).errorMessage).toMatch(/query/);
      expect(faux.requests).toHaveLength(1);
    });

    it("connects again after a silence, and after a gateway's error", async () => {
      const faults = [() => true, (res) => res.writeHead(502).end("<h1>Bad gateway</h1>")];
      const { url } = await serve({ intercept: (_req, res) => faults.shift()?.(res) });

      expect(answerOf(await outcomeOf(startRun(url, { ...quickly, idleTimeoutMs: 300 })))).toBe(ANSWER);
      expect(faults).toEqual([]);
    });

    it("ends with a failed message that keeps the text, when the server stays away", async () => {
      const { url, server } = await serve({ responses: endless });
      const run = startRun(url, quickly);
      const outcome = outcomeOf(run);
      await firstDelta(run);
      server.close().closeAllConnections();
      const state = await outcome;

      expect(state).toMatchObject({ status: "idle", errorMessage: expect.stringMatching(/connection to the server/) });
      expect(state.messages.at(-1).failure.kind).toBe("network");
      expect(answerOf(state)).toMatch(/^word/);
    });

    it.each([
      [401, "application/json", '{"message":"Log in first."}', /401: Log in first/],
      [200, "text/html", "<form>", /text\/html, not a run/],
    ])("reports the application's own %i at once", async (status, type, body, expected) => {
      const intercept = (_req, res) => res.writeHead(status, { "content-type": type }).end(body);
      const { url, requests } = await serve({ intercept });

      expect((await outcomeOf(startRun(url))).errorMessage).toMatch(expected);
      expect(requests).toHaveLength(1);
    });
  });

  describe("when a client leaves", () => {
    it("goes on, for a reload, a second tab and a new subscription to read from the start", async () => {
      const { url, faux } = await serve();
      const run = startRun(url);
      run.subscribe().unsubscribe();
      await firstDelta(run);
      const readers = [run, attachRun(url, run.id), attachRun(url, run.id)];

      expect((await Promise.all(readers.map(outcomeOf))).map(answerOf)).toEqual([ANSWER, ANSWER, ANSWER]);
      expect(faux.requests).toMatchObject([{ aborted: false }]);
    });

    it("is stopped once no one has come back, and later forgotten", async () => {
      const { url, faux, runs } = await serve({ responses: endless, abandonAfterMs: 200, keepFinishedMs: 30 });
      const run = startRun(url);
      await firstDelta(run);
      await until(() => runs.size === 0);
      const find = () => runs.handle({ url: `?run=${run.id}`, headers: {} });
      await until(async () => (await find()).status === 404);

      expect((await outcomeOf(run)).errorMessage).toMatch(/no such run/);
      expect(faux.requests).toMatchObject([{ aborted: true }]);
    });
  });

  describe("stop", () => {
    it.each([
      ["that heeds its signal", (config, run) => agentLoop("Hi", context, { ...config, ...run })],
      ["that was not given the signal", (config) => agentLoop("Hi", context, config)],
      ["in a session", (config) => ({ session: createSession(config), prompt: "Hi" })],
    ])("ends a run %s, with the text so far", async (_name, source) => {
      const { model, streamFn, requests } = createFaux({ responses: endless, intervalMs: 1 });
      const { url } = await serve({ start: (run) => source({ model, streamFn }, run) });
      const run = startRun(url);
      const events = eventsOf(run);
      await firstDelta(run);

      expect(await attachRun(url, run.id).stop()).toBe(true);
      expect((await events).at(-1)).toEqual({ type: "agent_settled", aborted: true });
      expect(answerOf(await outcomeOf(run))).toBe(deltasOf(await events));
      expect(requests).toMatchObject([{ aborted: true }]);
      expect(await run.stop()).toBe(false);
    });

    it("waits for a start that is still on its way", async () => {
      const intercept = ({ url }) => url.includes("start") && new Promise((resolve) => setTimeout(resolve, 50));
      const { url } = await serve({ responses: endless, intercept });
      const run = startRun(url);
      const events = eventsOf(run);

      expect(await run.stop()).toBe(true);
      expect((await events).at(-1).aborted).toBe(true);
    });

    it("keeps a run that was never subscribed to from starting", async () => {
      const { url, requests } = await serve();
      const run = startRun(url);
      await run.stop();

      expect((await eventsOf(run)).at(-1).aborted).toBe(true);
      expect(requests).toEqual([]);
    });
  });

  describe.each([
    ["a loop", (config, tools, run) => agentLoop("Pay", { messages: [], tools }, { ...config, ...run })],
    ["a session", (config, tools) => ({ session: createSession({ ...config, tools }), prompt: "Pay" })],
  ])("an approval in %s", (_name, source) => {
    async function pendingRun() {
      const tool = guardedTool();
      const { model, streamFn } = createFaux({ responses: [toolCall("pay"), "Done"] });
      const { url } = await serve({ start: (run) => source({ model, streamFn }, [tool], run) });
      const started = startRun(url);
      const { toolCallId } = await firstApproval(started);
      return { tool, toolCallId, run: attachRun(url, started.id) };
    }

    it("is shown after a reload, and runs the tool once", async () => {
      const { tool, run } = await pendingRun();
      const { pendingApprovals } = await firstValueFrom(
        run.pipe(
          toState(),
          filter((state) => state.pendingApprovals.length > 0),
        ),
      );
      await run.approve("some other call");
      expect(tool.execute).not.toHaveBeenCalled();
      await Promise.all([1, 2].map(() => run.approve(pendingApprovals[0].toolCallId)));

      expect(answerOf(await outcomeOf(run))).toBe("Done");
      expect(tool.execute).toHaveBeenCalledTimes(1);
    });

    it("can be denied with a reason", async () => {
      const { tool, run, toolCallId } = await pendingRun();
      await run.deny(toolCallId, "Too dear & späť.");

      expect((await outcomeOf(run)).messages[2].content[0].text).toMatch(/Too dear & späť\./);
      expect(tool.execute).not.toHaveBeenCalled();
    });

    it("ends lawfully at a stop", async () => {
      const { tool, run } = await pendingRun();
      await run.stop();

      expect(await outcomeOf(run)).toMatchObject({ status: "idle", pendingApprovals: [] });
      expect(tool.execute).not.toHaveBeenCalled();
    });
  });

  it("ends lawfully when it is cut off for good while a tool waits", async () => {
    const { url, server } = await serve({ responses: [toolCall("pay")], tools: [guardedTool()] });
    const run = startRun(url, quickly);
    const outcome = outcomeOf(run);
    await firstApproval(run);
    server.close().closeAllConnections();

    expect(await outcome).toMatchObject({ pendingApprovals: [], errorMessage: expect.stringMatching(/connection/) });
  });

  describe("authorization", () => {
    const as = (user) => ({ headers: async () => ({ "x-user": user }) });

    it("closes a run to all but its owner by default", async () => {
      const tool = guardedTool();
      const { url, runs } = await serve({ responses: [toolCall("pay")], tools: [tool] });
      const run = startRun(url, as("owner"));
      const { toolCallId } = await firstApproval(run);

      for (const other of [attachRun(url, run.id, as("other")), attachRun(url, run.id)]) {
        expect((await outcomeOf(other)).messages).toMatchObject([{ failure: { kind: "auth", status: 403 } }]);
        expect([await other.approve(toolCallId), await other.stop()]).toEqual([false, false]);
      }
      expect((await fetch(`${url}?start=${run.id}`, { method: "POST" })).status).toBe(403);
      expect(tool.execute).not.toHaveBeenCalled();
      expect(runs.size).toBe(1);
    });

    it("asks the application about attach, approve and stop", async () => {
      const authorize = jest.fn(async ({ action }) => action === "attach");
      const { url } = await serve({ responses: endless, authorize });
      const run = startRun(url, as("owner"));
      await firstDelta(run);
      const viewer = attachRun(url, run.id);
      await firstDelta(viewer);

      expect([await viewer.deny("call"), await viewer.stop()]).toEqual([false, false]);
      expect(authorize.mock.calls).toEqual(
        ["attach", "approve", "stop"].map((action) => [{ action, runId: run.id, owner: "owner" }]),
      );
    });
  });

  describe("failure", () => {
    const secret = new Error("password=hunter2");

    it.each([
      [
        "throws",
        () => {
          throw secret;
        },
      ],
      ["rejects", () => Promise.reject(secret)],
      [
        "errors midway",
        () =>
          concat(
            of({ type: "agent_start" }, { type: "turn_start" }),
            throwError(() => secret),
          ),
      ],
    ])("is a value in general words when start %s", async (_name, start) => {
      const { url, onError } = await serve({ start });
      const state = await outcomeOf(startRun(url));

      expect(state.errorMessage).toBe("The run failed on the server.");
      expect(JSON.stringify(state)).not.toContain("hunter2");
      expect(onError.mock.calls).toEqual([[secret]]);
    });

    it("is told as it is when it is the provider's, or a FailureError", async () => {
      const provider = await serve({ responses: [failure("quota", { errorMessage: "Out of credit." })] });
      const refusing = await serve({ start: () => Promise.reject(new FailureError("invalid_request", "Too long.")) });

      expect((await outcomeOf(startRun(provider.url))).errorMessage).toBe("Out of credit.");
      expect((await outcomeOf(startRun(refusing.url))).errorMessage).toBe("Too long.");
    });

    it("refuses a session that is busy, and leaves its run alone", async () => {
      const { model, streamFn } = createFaux({ responses: [stall()] });
      const session = createSession({ model, streamFn });
      const { url } = await serve({ start: () => ({ session, prompt: "Hi" }) });
      await firstValueFrom(startRun(url));

      expect((await outcomeOf(startRun(url))).errorMessage).toMatch(/already answering/);
      expect(session.state.status).toBe("running");
    });

    it("stops a run that grows too large", async () => {
      const { url, faux } = await serve({ responses: endless, maxRunLength: 1000 });

      expect((await outcomeOf(startRun(url))).errorMessage).toMatch(/too large: over 1000/);
      expect(faux.requests[0].aborted).toBe(true);
    });

    it("comes at once for a URL that cannot be fetched", async () => {
      expect((await outcomeOf(startRun("/chat"))).errorMessage).toMatch(/parse URL from \/chat/);
    });

    it.each(["abandonAfterMs", "keepFinishedMs", "maxRuns", "maxRunLength"])(
      "is thrown for a %s that is no limit",
      (name) => {
        for (const value of [NaN, 0, -1]) expect(() => createRunRegistry({ [name]: value })).toThrow(name);
      },
    );

    it("refuses a run too many, and tells readers of a shutdown", async () => {
      const { url, runs } = await serve({ start: () => NEVER, maxRuns: 1 });
      const first = outcomeOf(startRun(url));
      await until(() => runs.size === 1);

      expect((await outcomeOf(startRun(url, quickly))).messages[0].failure.status).toBe(503);
      await runs.close();
      expect((await first).errorMessage).toBe("The server is shutting down.");
    });
  });

  it("lets no shell command, key or stack trace cross", async () => {
    const error = Object.assign(new Error("sk-madeupmadeupmadeup Command failed: cd app\ndeploy --prod"), {
      cmd: "deploy --prod",
    });
    const cycle = {};
    cycle.self = cycle;
    const tools = Object.entries({
      broken: () => ({ content: [{ type: "text", text: error.stack }], details: { error }, isError: true }),
      calm: () => ({ content: [], details: { error } }),
      cyclic: () => ({ content: [], details: cycle }),
    }).map(([name, execute]) => defineTool({ name, description: "", parameters: { type: "object" }, execute }));
    const { model, streamFn } = createFaux({
      responses: [
        [toolCall("broken"), toolCall("calm"), toolCall("cyclic")],
        failure("auth", { errorMessage: error.stack }),
      ],
    });
    const bash = { role: "bashExecution", command: "cat .env", output: "cat .env" };
    const start = () =>
      concat(
        of({ type: "bash_execution_update", delta: "cat .env" }),
        of({ type: "entry_appended", entry: { type: "message", message: bash } }),
        agentLoop("Go", { messages: [], tools }, { model, streamFn, apiKey: "made-up-key" }),
      );
    const { url } = await serve({ start });
    const body = await (await fetch(url, { method: "POST" })).text();

    expect(body).toMatch(/Command failed.*"agent_settled"/s);
    expect(body).not.toMatch(/deploy|madeup|made-up-key|\.env|spec\.ts/);
  });

  describe("for a plain EventSource", () => {
    const get = (url, id) =>
      fetch(url, { headers: { accept: "text/event-stream", ...(id && { "last-event-id": id }) } });
    const idsOf = async (response) => Array.from((await response.text()).matchAll(/^id:(.*)/gm), ([, id]) => id);

    it("resumes by the event id alone, and answers 204 after the end", async () => {
      const { url, faux } = await serve();
      const ids = await idsOf(await get(url));

      expect(ids[0]).toMatch(/^[\da-f]{32}\.0$/);
      expect(await idsOf(await get(url, ids[5]))).toEqual(ids.slice(5));
      expect((await get(url, ids.at(-1))).status).toBe(204);
      expect(faux.requests).toHaveLength(1);
    });

    it.each([
      ["an expired run's event id", 404, "", { headers: { "last-event-id": `${"a".repeat(32)}.3` } }],
      ["an expired start that is resumed", 404, `?start=${"a".repeat(32)}`, { headers: { "last-event-id": "0" } }],
      ["a foreign event id", 400, "", { headers: { "last-event-id": "17" } }],
      ["an id that could be guessed", 400, "?start=1", { method: "POST" }],
      ["a link that is followed", 406, "", {}],
      ["a preflight", 405, "", { method: "OPTIONS" }],
      ["a command by GET", 405, `?run=${"a".repeat(32)}&stop`, {}],
    ])("starts nothing for %s", async (_name, status, query, init) => {
      const { url, faux } = await serve();

      expect((await fetch(url + query, init)).status).toBe(status);
      expect(faux.requests).toEqual([]);
    });
  });
});
