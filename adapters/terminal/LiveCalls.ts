import type { JsonObject } from "../../lib/json.js";
import type { RunningTool } from "../../lib/sessionState.js";
import { blockAt } from "../../lib/snapshots.js";
import { formatCall, formatContent, formatCount } from "./format.js";
import { safeText } from "./safeText.js";
import type { Paint } from "./style.js";
import type { ViewEvent } from "./Transcript.js";
import { widthOf } from "./width.js";
import { clip, clipStart } from "./wrap.js";

const MAX_CALLS = 4;
const PROGRESS_ROWS = 3;
/** All that is kept or read of a long text: more than its rows can show. */
const TAIL_UNITS = 2048;

interface StreamingCall {
  name: string;
  tail: string;
  length: number;
}

/** The rows of the tool calls that are being written or run. Their cost does not depend on the size of a call. */
export class LiveCalls {
  private readonly streaming = new Map<number, StreamingCall>();
  private latest: number[] = [];
  private readonly titles = new WeakMap<JsonObject, string>();

  constructor(private readonly paint: Paint) {}

  /** Follows the arguments of the streaming message. */
  receive(event: ViewEvent): void {
    if (event.type === "message_end") {
      this.streaming.clear();
      this.latest = [];
    }
    if (event.type !== "message_update") return;
    const update = event.assistantMessageEvent;
    const block = blockAt(update.partial, update.contentIndex);
    if (block?.type !== "toolCall") return;
    if (!this.streaming.has(update.contentIndex)) this.latest = [...this.latest, update.contentIndex].slice(-MAX_CALLS);
    const { tail = "", length = 0 } = this.streaming.get(update.contentIndex) ?? {};
    const delta = "delta" in update ? update.delta : "";
    const call = { name: block.name, tail: (tail + delta).slice(-TAIL_UNITS), length: length + delta.length };
    this.streaming.set(update.contentIndex, call);
  }

  /** The latest calls being written, and the first that are running. */
  rows(running: readonly RunningTool[], columns: number): string[] {
    const streaming = this.latest.map((index) => this.streaming.get(index)!);
    const others = this.streaming.size - streaming.length + Math.max(0, running.length - MAX_CALLS);
    return [
      ...streaming.map((call) => this.streamingRow(call, columns)),
      ...running.slice(0, MAX_CALLS).flatMap((tool) => this.runningRows(tool, columns)),
      ...(others > 0 ? [this.paint("dim", clip(`  and ${others} more`, columns))] : []),
    ];
  }

  private streamingRow({ name, tail, length }: StreamingCall, columns: number): string {
    const title = clip(length > columns ? `${name} (${formatCount(length)})` : name, columns >> 1);
    return `${this.paint("yellow", "○")} ${title} ${this.paint("dim", clipStart(tail, columns - widthOf(title) - 3))}`;
  }

  private runningRows({ toolName, args, partialResult }: RunningTool, columns: number): string[] {
    let title = this.titles.get(args);
    if (title === undefined) this.titles.set(args, (title = formatCall("", args).slice(0, TAIL_UNITS)));
    const progress = safeText(formatContent(partialResult?.content.slice(-1) ?? "").slice(-TAIL_UNITS)).trimEnd();
    const lines = progress ? progress.split("\n").slice(-PROGRESS_ROWS) : [];
    return [
      `${this.paint("yellow", "●")} ${clip(toolName + title, columns - 2)}`,
      ...lines.map((line) => this.paint("dim", `  ${clipStart(line, columns - 2)}`)),
    ];
  }
}
