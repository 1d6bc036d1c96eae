import { failure, thinking, toolCall } from "rx-assistant/testing";
import { startLoopback, type Loopback, type LoopbackRequest } from "rx-assistant/testing/server";

const EXPLANATION = `This answer belongs to a run on the server, not to your connection. Try reloading the page now.

When the page comes back, it asks for the conversation, finds a run in progress and attaches to it. The server replays what has been said so far and then goes on live. The model is asked only once.

If the connection breaks instead, the page reconnects by itself and names the last event that it saw, so no word is lost and none comes twice. A second tab can follow the same answer.

Stopping is a different thing from leaving. Press Stop, and the server hangs up on the model and keeps the text so far.`;

const EMAIL = {
  to: "team@example.com",
  subject: "Release moves to Thursday",
  body: "Hello all,\n\nWe are moving the release to Thursday to finish testing.",
};

function respond({ prompt }: LoopbackRequest) {
  // After a tool call, the last message is its result.
  if (/nothing was really sent/.test(prompt)) return "Done. With a mail server, it would be on its way.";
  if (/denied/i.test(prompt)) return "All right, I have not sent it.";
  if (/mail/i.test(prompt)) return ["Here is a draft. It goes out only if you approve.", toolCall("send_email", EMAIL)];
  if (/html/i.test(prompt)) return `Model output stays text: <img src="x" onerror="alert(1)"> <b>not bold</b>`;
  if (/error/i.test(prompt)) return failure("invalid_request", { errorMessage: "This failure is part of the script." });
  return [thinking("I follow a script, so I will explain what this page can do.", "signature"), EXPLANATION];
}

/** A server on this machine that speaks the providers' protocols and answers from a script. */
export function startDemoModel(): Promise<Loopback> {
  return startLoopback({ responses: respond, intervalMs: 35 });
}
