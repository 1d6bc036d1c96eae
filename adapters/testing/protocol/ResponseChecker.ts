import { isDeltaEvent, type BlockEvent } from "../../../lib/events.js";
import { isJsonObject, tryParseJson } from "../../../lib/json.js";
import {
  hasFailed,
  toolCallsOf,
  type AssistantContent,
  type AssistantMessage,
  type ToolCall,
} from "../../../lib/messages.js";
import { proseOf } from "../../../lib/proseOf.js";
import { blockAt, blockCount, changedBlocks } from "../../../lib/snapshots.js";
import { isSameJson } from "../../wire/changes.js";
import { ensure } from "./ProtocolViolation.js";

interface BlockState {
  readonly type: AssistantContent["type"];
  /** Its deltas so far. */
  text: string;
  /** How long it was when it was last compared in full. */
  compared: number;
  isOpen: boolean;
}

/** Enough of a snapshot to tell later that it was changed. */
interface Fingerprint {
  readonly message: AssistantMessage;
  readonly contentIndex: number;
  readonly values: readonly unknown[];
}

const BLOCK_TYPES = { text: "text", thinking: "thinking", toolcall: "toolCall" } as const;
const STOP_REASONS = ["stop", "length", "toolUse", "error", "aborted"];
const PARSER_FIELDS = ["partialJson", "partialArgs", "streamIndex", "index"];

/** Longer text is compared in full only when it has doubled, and at its end, which keeps the cost linear. */
const ALWAYS_COMPARED_LENGTH = 256;

/** Checks the blocks and snapshots of one response, whichever layer carries them. */
export class ResponseChecker {
  private readonly blocks: BlockState[] = [];
  private readonly fingerprints: Fingerprint[] = [];

  start(partial: AssistantMessage): void {
    ensure(blockCount(partial) === 0, "snapshot", "its snapshot already has content");
    this.remember(partial, 0);
  }

  update(event: BlockEvent): void {
    const { contentIndex, partial } = event;
    ensureUnchanged(this.fingerprints.at(-1));
    const state = this.advance(event);
    const block = blockAt(partial, contentIndex);
    ensure(blockCount(partial) === this.blocks.length, "snapshot", "its snapshot has the wrong number of blocks");
    ensure(block?.type === state.type, "snapshot", "its snapshot has a block of another type at its contentIndex");
    ensureBlockShape(block);

    const inFull = !state.isOpen || state.text.length <= ALWAYS_COMPARED_LENGTH;
    const hasDoubled = state.text.length >= 2 * state.compared;
    if (inFull || hasDoubled) state.compared = state.text.length;
    ensure(holds(block, state, inFull || hasDoubled), "snapshot", "its snapshot does not hold the deltas so far");
    if (!state.isOpen) ensureEndAgrees(event, block, state);
    this.checkOtherBlocks(event);
    this.remember(partial, contentIndex);
  }

  end(message: AssistantMessage): void {
    this.fingerprints.forEach(ensureUnchanged);
    ensureFinished(message);
    const failed = hasFailed(message);
    ensure(failed || this.blocks.every(({ isOpen }) => !isOpen), "blocks", "a block is still open");
    ensure(failed || message.content.length <= this.blocks.length, "blocks", "it has a block that no event opened");
    this.blocks.forEach((state, index) => {
      const block = message.content[index];
      // A failure may know of a delta that was never delivered.
      const isKept =
        block?.type === state.type && (holds(block, state, true) || (failed && proseOf(block).startsWith(state.text)));
      ensure(isKept, "terminal", `the final message does not keep block ${index} as it streamed`);
      if (block.type === "toolCall" && !state.isOpen) ensureArgumentsAgree(block, state);
    });
  }

  private advance(event: BlockEvent): BlockState {
    const [kind, edge] = event.type.split("_");
    const type = BLOCK_TYPES[kind as keyof typeof BLOCK_TYPES];
    if (edge === "start") {
      ensure(event.contentIndex === this.blocks.length, "blocks", "its contentIndex is not the next one");
      this.blocks.push({ type, text: "", compared: 0, isOpen: true });
    }
    const state = this.blocks[event.contentIndex];
    ensure(state?.isOpen && state.type === type, "blocks", "no block of its type is open at its contentIndex");
    if (isDeltaEvent(event)) {
      ensure(typeof event.delta === "string", "shape", "its delta is not a string");
      state.text += event.delta;
    }
    state.isOpen = edge !== "end";
    return state;
  }

  private checkOtherBlocks(event: BlockEvent): void {
    const previous = this.fingerprints.at(-1)!.message;
    for (const index of changedBlocks(previous, event.partial)) {
      if (index === event.contentIndex) continue;
      const state = this.blocks[index]!;
      const block = blockAt(event.partial, index)!;
      const before = blockAt(previous, index);
      // The merged deltas of one flush share the newest snapshot, so an open block may be ahead.
      const mayBeAhead = state.isOpen && isDeltaEvent(event) && proseOf(block).length > state.text.length;
      const isRight = block.type === state.type && (mayBeAhead || holds(block, state, false));
      ensure(isRight, "snapshot", "its snapshot has changed another block");
      ensure(state.isOpen || !isSameJson(block, before), "identity", "its snapshot has a copy of an unchanged block");
    }
  }

  private remember(message: AssistantMessage, contentIndex: number): void {
    this.fingerprints.push({ message, contentIndex, values: fingerprintOf(message, contentIndex) });
  }
}

/** Checks a response that is over, whether or not it streamed. */
export function ensureFinished(message: AssistantMessage): void {
  ensure(STOP_REASONS.includes(message.stopReason), "terminal", `the final stopReason is ${message.stopReason}`);
  ensure(!hasFailed(message) || message.errorMessage, "terminal", "the failed message has no errorMessage");
  message.content.forEach(ensureBlockShape);
  const ids = toolCallsOf(message).map(({ id }) => id);
  ensure(ids.every(Boolean) && new Set(ids).size === ids.length, "tool-calls", "a call's id is empty or repeated");
  ensure(survivesJson(message), "plain-data", "the final message does not survive JSON.stringify");
}

function ensureBlockShape(block: AssistantContent): void {
  ensure(!PARSER_FIELDS.some((field) => field in block), "plain-data", "a block carries parser state");
  ensure(block.type !== "toolCall" || isJsonObject(block.arguments), "tool-calls", "arguments are not an object");
}

function ensureEndAgrees(event: BlockEvent, block: AssistantContent, state: BlockState): void {
  if (event.type === "toolcall_end") {
    ensureArgumentsAgree(event.toolCall, state);
    ensure(isSameJson(event.toolCall, block), "snapshot", "its toolCall differs from the one in its snapshot");
  } else {
    const { content } = event as { content?: string };
    ensure(content === proseOf(block), "deltas", "its content is not what the deltas add up to");
  }
}

function ensureArgumentsAgree(call: ToolCall, { text }: BlockState): void {
  if (call.argumentsError) return;
  const parsed = tryParseJson(text.trim() || "null");
  const agrees = isSameJson(parsed === null ? {} : parsed, call.arguments);
  ensure(agrees, "deltas", "a call without argumentsError has arguments that its deltas do not parse to");
}

// Reading a growing string flattens it, so most snapshots are judged by their length.
function holds(block: AssistantContent, { text }: BlockState, inFull: boolean): boolean {
  if (block.type === "toolCall" || (block.type === "thinking" && block.redacted)) return true;
  return inFull ? proseOf(block) === text : proseOf(block).length === text.length;
}

function fingerprintOf(message: AssistantMessage, contentIndex: number): unknown[] {
  const { stopReason, usage } = message;
  const block = blockAt(message, contentIndex);
  const body = block?.type === "toolCall" ? block.arguments : block && proseOf(block);
  return [blockCount(message), stopReason, usage.input, usage.output, block, body];
}

function ensureUnchanged(earlier: Fingerprint | undefined): void {
  if (!earlier) return;
  const values = fingerprintOf(earlier.message, earlier.contentIndex);
  const isSame = values.every((value, index) => Object.is(value, earlier.values[index]));
  ensure(isSame, "immutable", "the snapshot of an earlier event was changed after it was emitted");
}

function survivesJson(value: unknown): boolean {
  try {
    return isSameJson(JSON.parse(JSON.stringify(value)), value);
  } catch {
    return false;
  }
}
