import {
  filter,
  first,
  firstValueFrom,
  isObservable,
  lastValueFrom,
  takeUntil,
  tap,
  timer,
  toArray,
  type Observable,
} from "rxjs";
import type { AssistantMessageEventStream } from "../../../lib/AssistantMessageEventStream.js";
import { isDeltaEvent, messageOf, type AssistantMessageEvent } from "../../../lib/events.js";
import { textOf, toolCallsOf, type AssistantMessage } from "../../../lib/messages.js";
import type { Context, StreamOptions } from "../../../lib/request.js";
import { isSameJson } from "../../wire/changes.js";
import { verifyProtocol } from "../protocol/verifyProtocol.js";
import { cutAfter, failure, stall, text, thinking, toolCall, type ScriptedResponse } from "../script.js";

/** What a check has to work with. */
export interface Trial {
  readonly context: Context;
  ask(options?: StreamOptions): AssistantMessageEventStream;
  /** What the backend received, if it says. */
  readonly requests: readonly { readonly aborted?: boolean; readonly hungUp?: boolean }[] | undefined;
  /** Emits when the check is out of time. */
  readonly over$: Observable<unknown>;
}

/** One law of a `StreamFn`. */
export interface Check {
  readonly name: string;
  /** What the backend must say. A check without this takes any answer that has text. */
  readonly needs?: ScriptedResponse;
  /** What a scripted backend says to such a check, if not `ANSWER`. */
  readonly prefers?: ScriptedResponse;
  run(trial: Trial): Promise<void>;
}

/** What a scripted backend usually says. */
export const ANSWER = "Hello, wide world 🌍";

/** Long enough for an eager request to reach a server on the same machine. */
const SETTLE_MS = 50;

/** The conformance suite. */
export const CHECKS: readonly Check[] = [
  {
    name: "follows the protocol",
    async run({ ask }) {
      const message = await finalMessage(ask());
      demand(!message.errorMessage, `it failed: ${message.errorMessage}`);
    },
  },
  {
    name: "leaves the context unchanged",
    async run({ ask, context }) {
      const before = JSON.stringify(context);
      await lastValueFrom(ask());
      demand(JSON.stringify(context) === before, "the context was changed");
    },
  },
  {
    name: "gives the final message from result()",
    async run({ ask }) {
      const response = asStream(ask());
      const result = await response.result();
      demand(isSameJson(result, await finalMessage(response)), "result() differs from the terminal event");
      demand(isSameJson(result, await firstValueFrom(response.result$)), "result$ differs from result()");
    },
  },
  {
    name: "can be read with for await",
    async run({ ask }) {
      const response = asStream(ask());
      let last: AssistantMessageEvent | undefined;
      for await (const event of response) {
        if (!last) await response.result();
        last = event;
      }
      demand(last?.type === "done", "the loop did not end with done");
    },
  },
  {
    name: "shares one response between subscribers, late ones too",
    async run({ ask, requests }) {
      const response = ask();
      const messages = await Promise.all([response, response].map(finalMessage));
      messages.push(await finalMessage(response));
      demand(new Set(messages).size === 1, "subscribers got different messages");
      demand(!requests || requests.length === 1, `it made ${requests?.length} requests`);
    },
  },
  {
    name: "sends nothing once its signal is aborted",
    async run({ ask, requests }) {
      const controller = new AbortController();
      controller.abort();
      demandAborted(await finalMessage(ask({ signal: controller.signal })), false);
      await firstValueFrom(timer(SETTLE_MS));
      demand(!requests?.length, "it made a request");
    },
  },
  {
    name: "ends as aborted when its signal is",
    prefers: stall(ANSWER),
    async run(trial) {
      const controller = new AbortController();
      const abortAtDelta = tap((event: AssistantMessageEvent) => isDeltaEvent(event) && controller.abort());
      demandAborted(await finalMessage(trial.ask({ signal: controller.signal }).pipe(abortAtDelta)), true);
      await cancellation(trial);
    },
  },
  {
    name: "is cancelled when its last subscriber leaves",
    prefers: stall(ANSWER),
    async run(trial) {
      const response = asStream(trial.ask());
      await firstValueFrom(response.pipe(first(isDeltaEvent)));
      demandAborted(await response.result(), true);
      await cancellation(trial);
    },
  },
  {
    name: "waits for its first consumer",
    needs: ANSWER,
    async run({ ask, requests }) {
      ask();
      await firstValueFrom(timer(SETTLE_MS));
      demand(!requests?.length, "it made a request that nobody had subscribed to");
    },
  },
  {
    name: "delivers text and tool calls",
    needs: [thinking("Let me see."), ANSWER, toolCall("add", { terms: [1, 2] }), toolCall("add")],
    async run({ ask }) {
      const message = await finalMessage(ask());
      const calls = toolCallsOf(message).map((call) => [call.name, call.arguments]);
      const expected = [ANSWER, "toolUse", ["add", { terms: [1, 2] }], ["add", {}]];
      const actual = [textOf(message), message.stopReason, ...calls];
      demand(isSameJson(actual, expected), `it gave ${JSON.stringify(actual)}, not ${JSON.stringify(expected)}`);
    },
  },
  {
    name: "reports the token limit",
    needs: { content: ANSWER, stopReason: "length" },
    async run({ ask }) {
      const { stopReason } = await finalMessage(ask());
      demand(stopReason === "length", `its stopReason is ${stopReason}`);
    },
  },
  {
    name: "reports a refusal as a value",
    needs: failure("auth", { errorMessage: "This key has expired." }),
    async run({ ask }) {
      const { errorMessage, failure } = await finalMessage(ask());
      demand(errorMessage?.includes("This key has expired."), "its errorMessage lacks the provider's message");
      demand(failure?.kind === "auth", `its failure.kind is ${failure?.kind}, not auth`);
    },
  },
  {
    name: "reports a cut as a value, with the content so far",
    needs: cutAfter(2, text("Hel", "lo", " there")),
    async run({ ask }) {
      const message = await finalMessage(ask());
      demand(message.stopReason === "error", `its stopReason is ${message.stopReason}`);
      demand(textOf(message) === "Hello", `its text is ${JSON.stringify(textOf(message))}, not "Hello"`);
    },
  },
];

async function finalMessage(events$: Observable<AssistantMessageEvent>): Promise<AssistantMessage> {
  const events = await lastValueFrom(events$.pipe(verifyProtocol("stream"), toArray()));
  return messageOf(events.at(-1)!);
}

function asStream(response: AssistantMessageEventStream): AssistantMessageEventStream {
  const isWhole = typeof response.result === "function" && isObservable(response.result$);
  demand(
    isWhole && Symbol.asyncIterator in response,
    "it is not an AssistantMessageEventStream; wrap it in lazyStream",
  );
  return response;
}

function demandAborted({ stopReason, content }: AssistantMessage, hasContent: boolean): void {
  demand(stopReason === "aborted", `its stopReason is ${stopReason}`);
  demand(!hasContent || content.length > 0, "the content so far was lost");
}

async function cancellation({ requests, over$ }: Trial): Promise<void> {
  const isCancelled = () => (requests ?? []).every(({ aborted, hungUp }) => aborted || hungUp);
  await firstValueFrom(timer(0, 5).pipe(filter(isCancelled), takeUntil(over$)), { defaultValue: undefined });
  demand(isCancelled(), "the request to the backend was left running");
}

function demand(condition: unknown, problem: string): void {
  if (!condition) throw new Error(problem);
}
