import { describeError, FailureError, failureOf, type FailureKind } from "../../lib/failure.js";
import type { AssistantContent, DoneReason, TokenCounts } from "../../lib/messages.js";
import type { Pacing, Script, ScriptedBlock, ScriptedReply, ScriptedResponse } from "./script.js";

/** A scripted block with nothing left out. */
export interface PlannedBlock {
  readonly index: number;
  readonly content: AssistantContent;
  /** What its deltas add up to. */
  readonly text: string;
  readonly deltas: readonly string[] | undefined;
}

/** A scripted response with its defaults filled in. The faux provider and the loopback server both play these. */
export interface ReplyPlan extends Required<Pacing> {
  /** False for a reply that fails or stalls before `start`. */
  readonly starts: boolean;
  readonly blocks: readonly PlannedBlock[];
  readonly interleave: boolean;
  readonly usage: TokenCounts;
  readonly ending: DoneReason | FailureError | "stall";
  readonly afterDeltas: number;
}

const CHARACTERS_PER_TOKEN = 4;

/** What each kind of failure says when the script does not. */
export type FailureWording = Record<FailureKind, readonly [message: string, status?: number]>;

const USUAL_FAILURES: FailureWording = {
  rate_limit: ["Rate limit reached. Try again later.", 429],
  overloaded: ["The model is overloaded.", 503],
  server: ["Internal server error.", 500],
  network: ["The connection was reset."],
  timeout: ["The request timed out."],
  auth: ["Invalid API key.", 401],
  quota: ["You exceeded your current quota.", 429],
  context_overflow: ["The prompt is too long for the model's context window.", 400],
  invalid_request: ["The request is not valid.", 400],
  content_filter: ["The response was stopped by a content filter."],
  protocol: ["The provider sent an event that is not JSON."],
  aborted: ["The request was aborted."],
  unknown: ["The provider failed."],
};

/** The script's answer to request number `index`, from 0. Throws if it has none. */
export function responseTo<TRequest extends { readonly index: number }, TResponse>(
  script: Script<TRequest, TResponse>,
  request: TRequest,
): TResponse | PromiseLike<TResponse> {
  if (typeof script === "function") return script(request);
  if (!Array.isArray(script)) throw new TypeError("responses must be an array or a function.");
  if (request.index >= script.length) {
    const problem = `The script has run out of responses: it has ${script.length}, and this is request ${request.index + 1}.`;
    throw new FailureError("invalid_request", problem);
  }
  const response = script[request.index]!;
  return typeof response === "function" ? responseTo(response as Script<TRequest, TResponse>, request) : response;
}

/** Plans the replies of one scripted provider. Tool calls without an id are numbered `call_1`, `call_2`… across them. */
export function createPlanner(
  defaults: Pacing,
): (response: ScriptedResponse, promptLength: number, wording?: Partial<FailureWording>) => ReplyPlan {
  let calls = 0;
  const nextCallId = () => `call_${++calls}`;
  return (response, promptLength, wording) => {
    const reply = toReply(response);
    const { chunkSize = defaults.chunkSize ?? CHARACTERS_PER_TOKEN } = reply;
    if (!(chunkSize >= 1)) throw new RangeError(`chunkSize must be at least 1, but is ${chunkSize}.`);
    const blocks = [reply.content ?? []].flat().map((block, index) => planBlock(block, index, nextCallId));
    const ending = endingOf(reply, blocks, wording);
    const isFault = ending === "stall" || ending instanceof FailureError;
    const input = Math.ceil(promptLength / CHARACTERS_PER_TOKEN);
    const output = Math.ceil(blocks.reduce((sum, block) => sum + block.text.length, 0) / CHARACTERS_PER_TOKEN);
    return {
      starts: !isFault || reply.content !== undefined,
      blocks,
      ending,
      chunkSize: Math.floor(chunkSize),
      intervalMs: reply.intervalMs ?? defaults.intervalMs ?? 0,
      delayMs: reply.delayMs ?? defaults.delayMs ?? 0,
      interleave: reply.interleave ?? false,
      usage: { input, output, cacheRead: 0, cacheWrite: 0, ...reply.usage },
      afterDeltas: isFault ? (reply.afterDeltas ?? Infinity) : Infinity,
    };
  };
}

function toReply(response: ScriptedResponse): ScriptedReply {
  if (typeof response === "string" || Array.isArray(response)) return { content: response };
  if (typeof response === "object" && response !== null) {
    // Not `instanceof`: under Jest, Node's own errors come from another realm.
    if ("stack" in response) return { failure: failureOf(response), errorMessage: describeError(response) };
    if ("type" in response) return { content: response };
    const fields = ["content", "failure", "stall", "stopReason", "errorMessage"];
    if (fields.some((field) => field in response)) return response as ScriptedReply;
  }
  throw new TypeError(
    `A scripted response is a string, blocks, a reply with content, or a failure; not ${JSON.stringify(response)}.`,
  );
}

function planBlock(scripted: ScriptedBlock, index: number, nextCallId: () => string): PlannedBlock {
  if (typeof scripted === "string") return planBlock({ type: "text", text: scripted }, index, nextCallId);
  if (!["text", "thinking", "toolCall"].includes(scripted?.type)) {
    throw new TypeError(`Scripted block ${index} is not text, thinking or a toolCall: ${JSON.stringify(scripted)}.`);
  }
  const { deltas, ...block } = scripted;
  const plan = (content: AssistantContent, text: string | undefined): PlannedBlock => {
    if (typeof text !== "string") throw new TypeError(`Scripted block ${index} has no "${block.type}" string.`);
    return { index, content, text: deltas?.join("") ?? text, deltas };
  };
  if (block.type === "text") return plan(block, block.text);
  if (block.type === "thinking") return plan(block, block.thinking);
  const call = { ...block, id: block.id ?? nextCallId(), arguments: block.arguments ?? {} };
  return plan(call, block.argumentsText ?? JSON.stringify(call.arguments));
}

function endingOf(
  reply: ScriptedReply,
  blocks: readonly PlannedBlock[],
  wording?: Partial<FailureWording>,
): ReplyPlan["ending"] {
  const { stopReason, errorMessage } = reply;
  if (reply.stall) return "stall";
  if (reply.failure || errorMessage !== undefined || stopReason === "error" || stopReason === "aborted") {
    const kind = reply.failure?.kind ?? (stopReason === "aborted" ? "aborted" : "unknown");
    if (!Object.hasOwn(USUAL_FAILURES, kind)) {
      throw new TypeError(`"${kind}" is not a kind of failure. Use one of: ${Object.keys(USUAL_FAILURES).join(", ")}.`);
    }
    const [message, usualStatus] = wording?.[kind] ?? USUAL_FAILURES[kind];
    // Once a stream has started, its status was 200.
    const status = reply.failure?.status ?? (reply.content === undefined ? usualStatus : undefined);
    return new FailureError(kind, errorMessage ?? message, { ...reply.failure, status });
  }
  if (stopReason === "length") return "length";
  return blocks.some(({ content }) => content.type === "toolCall") ? "toolUse" : "stop";
}
