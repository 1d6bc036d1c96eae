// Chats into a session file until it is killed or the store fails, printing each message that it has seen end.
import { writeSync } from "node:fs";
import { createSession } from "rx-assistant";
import { fileStore } from "rx-assistant/node";
import { createFaux, toolCall } from "rx-assistant/testing";

const [path, length] = process.argv.slice(2);
const responses = ({ index }) => (index % 2 ? "é".repeat(Number(length)) : toolCall("work"));
const session = createSession({
  ...createFaux({ responses, chunkSize: 1e6 }),
  store: fileStore(path),
  tools: [{ name: "work", description: "Works", parameters: {}, execute: () => "done" }],
  onError: () => {},
});
session.events$.subscribe(({ type }) => type === "message_end" && writeSync(1, "."));

let answer;
do answer = await session.prompt("go");
while (answer.stopReason === "stop");
console.error(answer.errorMessage);
await session.close().catch(() => (process.exitCode = 3));
