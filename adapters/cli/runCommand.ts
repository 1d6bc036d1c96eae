import { format, parse } from "node:path";
import { Observable, startWith, tap } from "rxjs";
import type { AgentSessionEvent } from "../../lib/sessionEvents.js";
import type { SessionOptions } from "../../operators/session/options.js";
import type { Session } from "../../operators/session/Session.js";
import { NO_APPROVER } from "../rpc/denyApprovals.js";
import { NO_ANSWER, reduceOutcome } from "../terminal/outcome.js";
import { isScreen } from "../terminal/output.js";
import { findModel } from "./chooseModel.js";
import { ShownError } from "./errors.js";
import type { Flags } from "./flags.js";
import type { Host } from "./Host.js";
import { openSession, sessionOptionsOf } from "./openSession.js";
import { readPrompt } from "./readPrompt.js";

/**
 * Does what the flags ask, and throws what should be told on stderr.
 * Each mode loads its own consumer, which keeps start-up short.
 */
export async function runCommand(flags: Flags, host: Host): Promise<void> {
  const options = await sessionOptionsOf(flags, host);
  if (flags.mode === "rpc") return serve(flags, host, options);
  if (!flags.mode && host.stdin.isTTY && isScreen(host.stdout)) return chat(flags, host, options);
  return answerOnce(flags, host, options, await readPrompt(flags.prompt, host));
}

/** Runs one prompt through the consumer of the mode. Throws if it fails. */
export async function answerOnce(flags: Flags, host: Host, options: SessionOptions, prompt: string): Promise<void> {
  const requestApproval = () => ({ approved: false, reason: NO_APPROVER });
  const session = await openSession({ ...options, requestApproval }, flags.session);
  const output = host.stdout;
  let outcome = NO_ANSWER;
  let hasEnded = false;
  const events$ = runOf(session, prompt).pipe(
    tap({ next: (event) => (outcome = reduceOutcome(outcome, event)), complete: () => (hasEnded = true) }),
  );
  try {
    if (flags.mode === "json") {
      const { printJson } = await import("../rpc/printJson.js");
      const header = { ...session.header, cwd: session.header.cwd || process.cwd() };
      await printJson(events$, { output, header, snapshots: flags.snapshots });
    } else if (flags.mode === "text") {
      const { printText } = await import("../terminal/printText.js");
      const { message } = await printText(events$, { output });
      if (message?.stopReason === "length") host.stderr.write("rx-assistant: The answer reached the token limit.\n");
    } else {
      const { renderToTerminal } = await import("../terminal/renderToTerminal.js");
      const notes$ = isScreen(output) ? host.logs$ : undefined;
      await renderToTerminal(events$, { output, notes$, initial: { ...session.state, messages: [] } });
    }
  } finally {
    await session.close();
  }
  // Events that have not ended were cut off by a reader that left, which is no failure.
  if (!hasEnded || outcome.errorMessage === undefined) return;
  const isOnScreen = !flags.mode && output.isTTY && host.stderr.isTTY;
  throw new (isOnScreen ? ShownError : Error)(outcome.errorMessage);
}

function runOf(session: Session, prompt: string): Observable<AgentSessionEvent> {
  return new Observable((subscriber) => {
    session.events$.subscribe(subscriber);
    void session.prompt(prompt).then(() => subscriber.complete());
  });
}

async function chat(flags: Flags, host: Host, options: SessionOptions): Promise<void> {
  const { chatInTerminal } = await import("../terminal/chatInTerminal.js");
  const session = await openSession(options, flags.session);
  const notes$ = host.logs$.pipe(
    startWith(`${session.model.id} at ${new URL(session.model.baseUrl).host}. /help lists the keys.`),
  );
  try {
    const left = chatInTerminal(session, { input: host.stdin, output: host.stdout, notes$ });
    if (flags.prompt.trim()) void session.prompt(flags.prompt);
    await left;
  } finally {
    await session.close();
  }
}

async function serve(flags: Flags, host: Host, givenOptions: SessionOptions): Promise<void> {
  const [{ RpcHandler }, { serveRpc }, { nodeShell }] = await Promise.all([
    import("../rpc/RpcHandler.js"),
    import("../rpc/serveRpc.js"),
    import("../node/nodeShell.js"),
  ]);
  const options = { ...givenOptions, shell: nodeShell() };
  const handler = new RpcHandler(await openSession(options, flags.session), {
    snapshots: flags.snapshots,
    findModel: (provider, id) => findModel(flags, provider, id),
    newSession: ({ model, state }) =>
      openSession({ ...options, model, thinkingLevel: state.thinkingLevel }, flags.session && siblingOf(flags.session)),
  });
  await serveRpc(handler, { input: host.stdin, output: host.stdout });
}

/** `chat.jsonl` gives `chat-1f0c9a7e.jsonl`. */
function siblingOf(path: string): string {
  const { dir, name, ext } = parse(path);
  return format({ dir, name: `${name}-${crypto.randomUUID().slice(0, 8)}`, ext });
}
