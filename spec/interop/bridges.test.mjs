import { HttpAgent, verifyEvents } from "@ag-ui/client";
import { EventSchemas } from "@ag-ui/core/schemas";
import { DefaultChatTransport, readUIMessageStream } from "ai";
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  agentLoop,
  defineTool,
  jsonEvents,
  toAgUiEvents,
  toSessionEvents,
  toSseResponse,
  toUiMessageChunks,
} from "rx-assistant";
import { createFaux, cutAfter, thinking, toolCall } from "rx-assistant/testing";
import { concatWith, filter, from, lastValueFrom, map, take, tap, throwError, timer, toArray } from "rxjs";

const tool = (name, needsApproval) =>
  defineTool({
    name,
    description: "",
    parameters: { type: "object" },
    needsApproval,
    execute: () => ({ content: [{ type: "text", text: `${name} ran` }] }),
  });
const tools = [tool("look", false), tool("pay", true), tool("erase", true)];
const busyTurn = {
  content: [
    thinking("Three things."),
    "On it.",
    toolCall("look", { at: "sky" }),
    toolCall("pay", { sum: 5 }),
    toolCall("erase"),
  ],
  interleave: true,
};

function runOf(responses, signal) {
  const { model, streamFn } = createFaux({ responses, chunkSize: 3, intervalMs: 1 });
  const requestApproval = ({ toolName }) => timer(1).pipe(map(() => toolName === "pay"));
  const loop = (prompts, messages) =>
    agentLoop(prompts, { messages, tools }, { model, streamFn, signal, requestApproval });
  return loop("Go", []).pipe(
    toSessionEvents({ resume: (messages) => loop([], messages), retry: { maxAttempts: 1, baseDelayMs: 1 } }),
  );
}
const fullRun = () => runOf([busyTurn, cutAfter(2, "A false start"), "All done."]);
const failedRun = () => runOf(() => cutAfter(2, "A false start"));
function abortedRun() {
  const controller = new AbortController();
  const abort = ({ assistantMessageEvent }) => assistantMessageEvent?.type === "toolcall_delta" && controller.abort();
  return runOf([busyTurn], controller.signal).pipe(tap(abort));
}

/** The full run, broken off by an error after each of its events in turn. */
async function brokenRuns() {
  const events = await lastValueFrom(fullRun().pipe(toArray()));
  return events.map((_, count) => from(events).pipe(take(count), concatWith(throwError(() => new Error("secret")))));
}
/** A run whose blocks come with no deltas, or with no events at all. */
const runWithout = (pattern) =>
  runOf([["Looking.", toolCall("look", { at: "sky" })], "Blue."]).pipe(
    filter(({ assistantMessageEvent }) => !pattern.test(assistantMessageEvent?.type ?? "")),
  );
const SPARSE_RUNS = [/_delta/, /_/].map((pattern) => () => runWithout(pattern));

/** Some servers number the calls of each response from zero. */
const sameIdRun = () =>
  runOf([...["sky", "sea"].map((at) => ({ ...toolCall("look", { at }), id: "call_0" })), "Blue."]);

/** Others send a call's id after its start. */
function lateIdRun() {
  const withoutId = (partial) => ({ ...partial, content: [{ ...partial.content[0], id: "provisional" }] });
  return runOf([toolCall("look", { at: "sky" }), "Blue."]).pipe(
    map((event) => {
      const { type, partial } = event.assistantMessageEvent ?? {};
      if (type !== "toolcall_start") return event;
      return { ...event, assistantMessageEvent: { ...event.assistantMessageEvent, partial: withoutId(partial) } };
    }),
  );
}

const quiet = { onError: () => {} };

describe("toUiMessageChunks, read as useChat reads it", () => {
  async function read(run) {
    const fetch = () => toSseResponse(jsonEvents(run.pipe(toUiMessageChunks(quiet))));
    const stream = await new DefaultChatTransport({ api: "http://127.0.0.1/", fetch }).sendMessages({ messages: [] });
    const errors = [];
    const messages = await Array.fromAsync(
      readUIMessageStream({ stream, onError: ({ message }) => errors.push(message) }),
    );
    return { errors, messages, parts: messages.at(-1)?.parts.filter(({ type }) => type !== "step-start") };
  }

  test("interleaved thinking, text and tools, approvals, and a retry that replaces its failed text", async () => {
    const { errors, parts, messages } = await read(fullRun());

    assert.deepEqual(errors, []);
    assert.deepEqual(
      parts.map(({ type, state, text, input }) => [type, state, text ?? input]),
      [
        ["reasoning", "done", "Three things."],
        ["text", "done", "On it."],
        ["tool-look", "output-available", { at: "sky" }],
        ["tool-pay", "output-available", { sum: 5 }],
        ["tool-erase", "output-denied", {}],
        ["text", "done", "All done."],
      ],
    );
    assert.ok(messages.some((message) => message.parts.some(({ state }) => state === "approval-requested")));
  });

  test("content that came without deltas", async () => {
    for (const run of SPARSE_RUNS) {
      const { parts } = await read(run());
      assert.deepEqual(
        parts.map(({ text, input }) => text ?? input),
        ["Looking.", { at: "sky" }, "Blue."],
      );
    }
  });

  test("calls of two responses that have one id", async () => {
    const { parts } = await read(sameIdRun());

    assert.deepEqual(
      parts.map(({ text, input }) => text ?? input.at),
      ["sky", "sea", "Blue."],
    );
  });

  test("a call whose id came late", async () => {
    const { errors, parts } = await read(lateIdRun());

    assert.deepEqual([errors, parts.map(({ state }) => state)], [[], ["output-available", "done"]]);
  });

  test("a failure keeps its text", async () => {
    const { errors, parts } = await read(failedRun());

    assert.equal(errors.length, 1);
    assert.deepEqual(
      parts.map(({ text }) => text),
      ["A fals"],
    );
  });

  test("an abort leaves nothing streaming", async () => {
    const { errors, parts } = await read(abortedRun());

    assert.deepEqual(errors, []);
    assert.deepEqual(new Set(parts.map(({ state }) => state)), new Set(["done", "output-error"]));
  });

  test("a source that breaks anywhere gives one error, in general words", async () => {
    for (const run of await brokenRuns()) assert.deepEqual((await read(run)).errors, ["The run failed on the server."]);
  });
});

describe("toAgUiEvents", () => {
  async function verified(run) {
    const events = await lastValueFrom(
      run.pipe(toAgUiEvents({ threadId: "t", runId: "r", messages: [], ...quiet }), verifyEvents(), toArray()),
    );
    for (const event of events) EventSchemas.parse(event);
    return events;
  }

  test("gives HttpAgent the conversation, without the text that a retry replaced", async () => {
    const fetch = (_url, { body }) => toSseResponse(jsonEvents(fullRun().pipe(toAgUiEvents(JSON.parse(body)))));
    const agent = new HttpAgent({
      url: "http://127.0.0.1/",
      fetch,
      initialMessages: [{ id: "u", role: "user", content: "Go" }],
    });
    await agent.runAgent();

    assert.deepEqual(
      agent.messages.map(({ role, content }) => `${role}: ${content.slice(0, 19)}`).sort(),
      [
        "user: Go",
        "reasoning: Three things.",
        "assistant: On it.",
        "tool: look ran",
        "tool: pay ran",
        "tool: The call was denied",
        "assistant: All done.",
      ].sort(),
    );
    assert.deepEqual(agent.messages[2].toolCalls.map((call) => call.function.name).sort(), ["erase", "look", "pay"]);
  });

  async function conversationOf(run, times = 1) {
    const fetch = (_url, { body }) => toSseResponse(jsonEvents(run.pipe(toAgUiEvents(JSON.parse(body)))));
    const agent = new HttpAgent({ url: "http://127.0.0.1/", fetch });
    while (times--) await agent.runAgent();
    return agent.messages.flatMap(({ content, toolCalls = [] }) =>
      [content ?? [], toolCalls.map((call) => call.function.arguments)].flat(),
    );
  }

  test("gives it content that came without deltas", async () => {
    for (const run of SPARSE_RUNS) {
      assert.deepEqual(await conversationOf(run()), ["Looking.", '{"at":"sky"}', "look ran", "Blue."]);
    }
  });

  test("keeps apart the calls of two responses that have one id", async () => {
    assert.deepEqual(await conversationOf(sameIdRun()), [
      '{"at":"sky"}',
      "look ran",
      '{"at":"sea"}',
      "look ran",
      "Blue.",
    ]);
  });

  test("keeps apart the calls of two runs that have one id", async () => {
    const run = runOf([toolCall("look", { at: "sky" }), "Blue."]);
    const once = ['{"at":"sky"}', "look ran", "Blue."];
    const events = await lastValueFrom(run.pipe(toArray()));

    assert.deepEqual(await conversationOf(from(events), 2), [...once, ...once]);
  });

  test("passes verifyEvents with approvals, a failure and an abort", async () => {
    const approvals = (await verified(fullRun())).filter(({ name }) => name === "tool_approval");

    assert.deepEqual(
      approvals.map(({ value }) => `${value.toolName} ${value.approval}`),
      ["pay pending", "erase pending", "pay approved"],
    );
    assert.equal((await verified(failedRun())).at(-1).code, "network");
    assert.deepEqual((await verified(abortedRun())).at(-1).outcome, { type: "cancelled" });
  });

  test("passes verifyEvents wherever its source breaks", async () => {
    for (const run of await brokenRuns())
      assert.equal((await verified(run)).at(-1).message, "The run failed on the server.");
  });

  test("takes a bare response", async () => {
    const { model, streamFn } = createFaux({ responses: ["Hi"] });
    const events = await verified(streamFn(model, { messages: [{ role: "user", content: "Hi" }] }));

    assert.deepEqual(
      events.map(({ type }) => type),
      ["RUN_STARTED", "TEXT_MESSAGE_START", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_END", "RUN_FINISHED"],
    );
  });
});
