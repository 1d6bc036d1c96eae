import type { AgentEndEvent, AgentEvent } from "../../lib/agentEvents.js";
import type { BlockEvent } from "../../lib/events.js";
import { toolCallsOf, type AssistantMessage, type ToolCall } from "../../lib/messages.js";
import type { AgentSessionEvent, CompactionEndEvent } from "../../lib/sessionEvents.js";
import type { BashExecutionMessage, SessionMessage } from "../../lib/sessionMessages.js";
import { blockAt } from "../../lib/snapshots.js";
import { formatCall, formatContent, formatCount } from "./format.js";
import type { Page } from "./Page.js";
import { SafeTextStream } from "./safeText.js";
import { LOOKS, type Look } from "./style.js";
import { clip } from "./wrap.js";

/** An event that the terminal can show. */
export type ViewEvent = AgentEvent | AgentSessionEvent;

const RESULT_LINES = 4;
const REPLAYED_MESSAGES = 50;

/**
 * Writes a conversation to a page once, in the order in which it happens. Text comes from the deltas: a snapshot's
 * text is a rope, and reading any part of it would copy all of it.
 */
export class Transcript {
  private readonly safe = new SafeTextStream();
  /** The block or shell command whose paragraph is open. */
  private source: number | string | undefined;
  private needsGap = false;
  /** How much of each block of the streaming message has been written. */
  private written: number[] = [];
  /** The calls that have no result yet. */
  private readonly calls = new Map<string, ToolCall>();

  constructor(private readonly page: Page) {}

  /** Writes the last messages of an earlier conversation. */
  replay(messages: readonly SessionMessage[]): void {
    const skipped = messages.length - REPLAYED_MESSAGES;
    if (skipped > 0) this.say(LOOKS.note, `${skipped} earlier messages are not shown.`);
    for (const message of messages.slice(-REPLAYED_MESSAGES)) {
      if (message.role === "toolResult") this.endCall(message, formatContent(message.content));
      else if (message.role === "bashExecution") this.endBash(message, message.output);
      else this.endMessage(message);
      if (message.role === "assistant" && message.stopReason === "aborted") this.say(LOOKS.warning, "Aborted.");
    }
    this.calls.clear();
  }

  /** Writes what an event adds. */
  receive(event: ViewEvent): void {
    switch (event.type) {
      case "message_update":
        return this.extendBlock(event.assistantMessageEvent);
      case "message_end":
        return this.endMessage(event.message);
      case "tool_execution_end":
        return this.endCall(event, formatContent(event.result.content));
      case "agent_end":
        return this.endRun(event);
      case "agent_settled":
        if (event.errorMessage) this.say(LOOKS.error, event.errorMessage);
        else if (event.aborted) this.say(LOOKS.warning, "Aborted.");
        return;
      case "auto_retry_start":
        return this.say(LOOKS.note, `Asking again from the start (${event.attempt} of ${event.maxAttempts}).`);
      case "thinking_level_changed":
        return this.say(LOOKS.note, `Thinking: ${event.level}.`);
      case "compaction_end":
        return this.endCompaction(event);
      case "bash_execution_update":
        return this.extend(`bash ${event.id}`, LOOKS.detail, event.delta);
      case "entry_appended":
        if (event.entry.type === "message" && event.entry.message.role === "bashExecution")
          this.endBash(event.entry.message, "");
    }
  }

  /** Writes a whole paragraph. */
  say(look: Look, text: string): void {
    this.endParagraph();
    this.extend("whole", look, text);
    this.endParagraph();
  }

  /** Ends the paragraph that is open. */
  endParagraph(): void {
    if (this.source === undefined) return;
    this.page.add(this.safe.end());
    this.page.end();
    this.source = undefined;
  }

  private extend(source: number | string, look: Look, text: string): void {
    if (source !== this.source) {
      // Models often start a block with blank lines.
      text = text.replace(/^[\r\n]+/, "");
      if (!text) return;
      this.endParagraph();
      this.page.begin(look, this.needsGap);
      this.needsGap = true;
      this.source = source;
    }
    this.page.add(this.safe.push(text));
  }

  private extendBlock(event: BlockEvent): void {
    this.catchUp(event.partial, event.contentIndex, "delta" in event ? event.delta : "");
    if (event.type.endsWith("_end") && this.source === event.contentIndex) this.endParagraph();
  }

  private catchUp(message: AssistantMessage, index: number, delta: string): void {
    const block = blockAt(message, index);
    if (!block || block.type === "toolCall") return;
    const [look, text] = block.type === "text" ? [LOOKS.answer, block.text] : [LOOKS.thinking, block.thinking];
    const written = this.written[index] ?? 0;
    if (text.length <= written) return;
    // The snapshot is read only for text that came without a delta, as when the view joins a run halfway.
    this.extend(index, look, written + delta.length === text.length ? delta : text.slice(written));
    this.written[index] = text.length;
  }

  private endMessage(message: SessionMessage): void {
    if (message.role === "assistant") this.endResponse(message);
    else if (message.role === "user") this.say(LOOKS.user, formatContent(message.content));
    else if (message.role === "custom" && message.display) this.say(LOOKS.note, formatContent(message.content));
    else if (message.role === "compactionSummary") this.say(LOOKS.note, "The history was compacted here.");
  }

  private endResponse(message: AssistantMessage): void {
    message.content.forEach((_, index) => this.catchUp(message, index, ""));
    this.endParagraph();
    this.written = [];
    for (const call of toolCallsOf(message)) this.calls.set(call.id, call);
    if (message.stopReason === "error") this.say(LOOKS.error, message.errorMessage ?? "The response failed.");
    if (message.stopReason === "length") this.say(LOOKS.warning, "The answer reached the token limit.");
  }

  private endRun(event: AgentEndEvent): void {
    for (const { name, arguments: args } of this.calls.values()) {
      this.sayBriefly(LOOKS.note, `Not run: ${formatCall(name, args)}`);
    }
    this.calls.clear();
    if (event.reason === "maxTurns") this.say(LOOKS.warning, "Stopped at the limit on turns.");
    // Layer 2 has no `agent_settled` to say so.
    if (event.reason === "aborted" && !("willRetry" in event)) this.say(LOOKS.warning, "Aborted.");
  }

  private endCall(call: { toolCallId: string; toolName: string; isError: boolean }, result: string): void {
    const title = formatCall(call.toolName, this.calls.get(call.toolCallId)?.arguments);
    this.calls.delete(call.toolCallId);
    this.sayOutcome(call.isError ? LOOKS.failed : LOOKS.succeeded, title, result);
  }

  private endBash({ command, exitCode }: BashExecutionMessage, output: string): void {
    this.sayOutcome(exitCode === 0 ? LOOKS.succeeded : LOOKS.failed, `$ ${command}`, output);
  }

  private endCompaction({ result, errorMessage }: CompactionEndEvent): void {
    if (result) {
      const [before, after] = [result.tokensBefore, result.estimatedTokensAfter].map(formatCount);
      this.say(LOOKS.note, `Compacted the history from ${before} tokens to about ${after}.`);
    } else {
      this.say(LOOKS.warning, errorMessage ?? "The compaction was aborted.");
    }
  }

  private sayOutcome(look: Look, title: string, output: string): void {
    this.sayBriefly(look, title);
    if (!output.trim()) return;
    const lines = output.trimEnd().split(/\r?\n/);
    const shown = lines.length > RESULT_LINES + 1 ? lines.slice(0, RESULT_LINES) : lines;
    // A short result, such as an error, is worth reading whole.
    const width = lines.length === 1 ? this.page.columns * (RESULT_LINES - 1) : this.page.columns - 2;
    const rows = shown.map((line) => clip(line, width));
    if (shown !== lines) rows.push(`… ${lines.length - RESULT_LINES} more lines`);
    this.needsGap = false;
    this.say(LOOKS.detail, rows.join("\n"));
    this.needsGap = true;
  }

  private sayBriefly(look: Look, text: string): void {
    this.say(look, clip(text, this.page.columns - look.mark.length));
  }
}
