import { SessionManager } from "@earendil-works/pi-coding-agent";
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { createSession } from "rx-assistant";
import { fileStore } from "rx-assistant/node";
import { createFaux, cutAfter, thinking, toolCall } from "rx-assistant/testing";

const folder = mkdtempSync(join(tmpdir(), "rx-session-"));
after(() => rmSync(folder, { recursive: true }));

const asJson = (value) => JSON.parse(JSON.stringify(value));
const piMessages = (path) => asJson(SessionManager.open(path, folder).buildSessionContext().messages);

test("Pi opens our file with the same messages, after a retry, a branch, a command and each compaction", async () => {
  const path = join(folder, "ours.jsonl");
  const script = [[thinking("Hm", "sig"), toolCall("look")], cutAfter(1, "It rai"), "It rains."];
  const session = createSession({
    ...createFaux({ responses: ({ index }) => script[index] ?? `Answer ${index}` }),
    store: fileStore(path),
    tools: [{ name: "look", description: "Looks", parameters: {}, execute: () => "Rain" }],
    shell: () => ["Monday", { exitCode: 0 }],
    retry: { baseDelayMs: 1 },
  });
  const steps = [
    () => session.prompt("Is it raining?"),
    () => session.prompt("A wrong turn"),
    () => session.branch(session.entries.at(-3).id),
    () => session.bash("date"),
    () => session.prompt("And tomorrow?"),
    () => session.compact(),
    () => session.prompt("Thanks"),
    () => session.compact(),
  ];
  for (const step of steps) {
    await step();
    assert.deepEqual(piMessages(path), asJson(session.messages));
  }
  assert.equal(session.messages[0].role, "compactionSummary");
  session.setName("Weather");
  session.setThinkingLevel("high");
  session.setModel({ ...session.model, id: "other" });
  await session.close();

  const pi = SessionManager.open(path, folder);
  const { thinkingLevel, model } = pi.buildSessionContext();
  assert.deepEqual(
    [pi.getSessionId(), pi.getSessionName(), thinkingLevel, model.modelId],
    [session.header.id, "Weather", "high", "other"],
  );
});

test("we open Pi's file with the same messages, and Pi reads what we add", async () => {
  const faux = createFaux({ responses: () => "Hello" });
  const answer = await faux.streamFn(faux.model, { messages: [] }).result();
  const user = (content) => ({ role: "user", content, timestamp: 1 });

  const pi = SessionManager.create(folder, folder);
  pi.appendMessage({ role: "system", content: "Pi's own prompt", timestamp: 1 });
  pi.appendThinkingLevelChange("low");
  pi.appendMessage(user("Summarised"));
  pi.appendMessage(answer);
  const kept = pi.appendMessage(user("Kept"));
  const edited = pi.appendMessage(answer);
  pi.appendLabelChange(kept, "mark");
  pi.appendCompaction("A summary", kept, 100);
  pi.appendContextEdit(edited, { content: "Edited" });
  const fork = pi.appendCustomMessageEntry("note", "From an extension", true);
  pi.appendMessage(user("Abandoned"));
  pi.branchWithSummary(fork, "A dead end");
  pi.appendSessionInfo("From Pi");
  const path = pi.getSessionFile();
  const conversation = () => piMessages(path).filter(({ role }) => role !== "system");

  const session = createSession({ ...faux, store: fileStore(path) });
  assert.equal(session.messages.length, 5);
  assert.deepEqual(asJson(session.messages), conversation());
  assert.deepEqual([session.state.name, session.state.thinkingLevel], ["From Pi", "low"]);

  await session.prompt("More");
  await session.close();
  assert.deepEqual(
    faux.requests[1].context.messages.map(({ role }) => role),
    ["user", "user", "assistant", "user", "user", "user"],
  );
  assert.deepEqual(asJson(session.messages), conversation());
});
