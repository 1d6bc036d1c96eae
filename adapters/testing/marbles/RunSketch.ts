import type { AgentMessage, ToolResult } from "../../../lib/agentEvents.js";
import type { AnyEvent } from "../../../lib/anyEvent.js";
import { messageOf, type BlockEvent } from "../../../lib/events.js";
import { hasFailed, toolCallsOf } from "../../../lib/messages.js";
import type { AssistantMessage, ToolCall, ToolResultMessage, UserMessage } from "../../../lib/messages.js";
import type { AgentSessionEvent } from "../../../lib/sessionEvents.js";
import { NO_USAGE } from "../../../lib/usage.js";
import { blockTypeOf, type ResponseSketch } from "./ResponseSketch.js";

const PROMPT: UserMessage = { role: "user", content: "Hello", timestamp: 0 };
const RESULT: ToolResult = { content: [{ type: "text", text: "done" }] };
const PROGRESS: ToolResult = { content: [{ type: "text", text: "working" }] };
const RETRY = { maxAttempts: 3, delayMs: 2000 };
const SUMMARY = { summary: "A summary.", tokensBefore: 1000, estimatedTokensAfter: 100, usage: NO_USAGE };
const ENTRY = { type: "custom", customType: "note", id: "entry_1", parentId: null } as const;

/** The events that are the same wherever they are drawn. */
const FIXED: Readonly<Record<string, AgentSessionEvent>> = {
  U: { type: "message_start", message: PROMPT },
  S: { type: "summarization_retry_scheduled", attempt: 1, ...RETRY, errorMessage: "Internal server error." },
  y: { type: "summarization_retry_finished" },
  q: { type: "queue_update", steering: [], followUp: ["And then?"] },
  n: { type: "entry_appended", entry: { ...ENTRY, timestamp: "1970-01-01T00:00:00.000Z" } },
  i: { type: "session_info_changed", name: "A name" },
  l: { type: "thinking_level_changed", level: "high" },
  $: { type: "bash_execution_update", id: "bash_1", delta: "output\n" },
};

/** Makes the events of layers 2 and 3 from their marbles, with messages and ids that agree with each other. */
export class RunSketch {
  private streaming: ResponseSketch | undefined;
  private response: AssistantMessage | undefined;
  private messages: AgentMessage[] = [];
  private toolResults: ToolResultMessage[] = [];
  // Each call moves through these three lists.
  private waiting: ToolCall[] = [];
  private readonly running: ToolCall[] = [];
  private readonly ended: ToolCall[] = [];
  private attempt = 0;
  private earlierMessages = 0;

  constructor(
    private readonly layer: "agent" | "session",
    private readonly nextResponse: () => ResponseSketch,
  ) {}

  /** The event for the marble at `position`. */
  eventAt(symbols: string, position: number): AnyEvent {
    const symbol = symbols[position]!;
    if (blockTypeOf(symbol) || "Mmeb".includes(symbol)) return this.responseEvent(symbols, position);
    if ("XpxOo".includes(symbol)) return this.toolEvent(symbol);
    return FIXED[symbol] ?? this.runEvent(symbol, () => symbols.slice(position).match(/[RCAz]/)?.[0]);
  }

  private responseEvent(symbols: string, position: number): AnyEvent {
    const symbol = symbols[position]!;
    const sketch = (this.streaming ??= this.nextResponse());
    if (symbol === "M") return { type: "message_start", message: messageOf(sketch.eventAt("s", 0)) };
    if (blockTypeOf(symbol)) {
      const assistantMessageEvent = sketch.eventAt(symbols, position) as BlockEvent;
      return { type: "message_update", message: assistantMessageEvent.partial, assistantMessageEvent };
    }
    this.streaming = undefined;
    this.response = messageOf(sketch.eventAt(symbol === "m" ? "d" : symbol, 0));
    this.waiting = toolCallsOf(this.response);
    return this.endMessage(this.response);
  }

  private toolEvent(symbol: string): AnyEvent {
    const [list, earlier] =
      symbol === "X" ? [this.waiting, "<>m"] : "px".includes(symbol) ? [this.running, "X"] : [this.ended, "x"];
    const call = "pO".includes(symbol) ? list[0] : list.shift();
    if (!call) throw new Error(`there is no tool call for it: draw "${earlier}" first`);
    const identity = { toolCallId: call.id, toolName: call.name };
    const args = call.arguments;
    if (symbol === "p") return { type: "tool_execution_update", ...identity, args, partialResult: PROGRESS };
    if (symbol === "X") {
      this.running.push(call);
      return { type: "tool_execution_start", ...identity, args };
    }
    if (symbol === "x") {
      this.ended.push(call);
      return { type: "tool_execution_end", ...identity, result: RESULT, isError: false };
    }
    const message = { role: "toolResult", ...identity, content: RESULT.content, isError: false, timestamp: 0 } as const;
    if (symbol === "O") return { type: "message_start", message };
    this.toolResults.push(message);
    return this.endMessage(message);
  }

  private runEvent(symbol: string, nextMove: () => string | undefined): AnyEvent {
    const { response } = this;
    const overflowed = response?.failure?.kind === "context_overflow";
    const reason = overflowed ? "overflow" : "threshold";
    switch (symbol) {
      case "A":
        this.earlierMessages += this.messages.length;
        this.messages = [];
        return { type: "agent_start" };
      case "T":
        this.toolResults = [];
        return { type: "turn_start" };
      case "u":
        return this.endMessage(PROMPT);
      case "t":
        if (!response) throw new Error('the turn has no response: draw "Mm" first');
        return { type: "turn_end", message: response, toolResults: [...this.toolResults] };
      case "a": {
        const aborted = response?.stopReason === "aborted" && ({ reason: "aborted" } as const);
        const end = { type: "agent_end", messages: [...this.messages], ...aborted } as const;
        const willRetry = nextMove() === "R" || (nextMove() === "C" && overflowed);
        return this.layer === "agent" ? end : { ...end, willRetry };
      }
      case "R":
        return {
          type: "auto_retry_start",
          attempt: ++this.attempt,
          ...RETRY,
          errorMessage: `${response?.errorMessage}`,
        };
      case "r": {
        const { attempt } = this;
        this.attempt = 0;
        const outcome = response && hasFailed(response) && { success: false, finalError: response.errorMessage };
        return { type: "auto_retry_end", attempt, success: true, ...outcome };
      }
      case "C":
        return { type: "compaction_start", reason };
      case "Y":
        return { type: "summarization_retry_attempt_start", source: "compaction", reason };
      case "c": {
        const result = { ...SUMMARY, summarizedMessages: this.earlierMessages };
        return { type: "compaction_end", reason, result, aborted: false, willRetry: overflowed };
      }
      default:
        return { type: "agent_settled", ...(response?.stopReason === "aborted" && { aborted: true }) };
    }
  }

  private endMessage(message: AgentMessage): AnyEvent {
    this.messages.push(message);
    return { type: "message_end", message };
  }
}
