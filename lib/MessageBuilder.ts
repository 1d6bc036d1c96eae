import { failedEvent, messageOf, type AssistantMessageEvent } from "./events.js";
import { FailureError } from "./failure.js";
import { GrowingList } from "./GrowingList.js";
import { emptyMessage, MessageDraft } from "./MessageDraft.js";
import type {
  AssistantContent,
  AssistantMessage,
  Citation,
  DoneReason,
  ProviderBlock,
  TokenCounts,
} from "./messages.js";
import type { ModelIdentity } from "./model.js";
import { vouchFor } from "./SnapshotCopier.js";
import { updateUsage } from "./usage.js";

/** The most characters in one response, safely below the longest string that engines can hold. */
const MAX_RESPONSE_LENGTH = 256 * 1024 * 1024;

/** What a provider may say about a block besides its content. */
export interface BlockDetails {
  readonly textSignature?: string;
  readonly thinkingSignature?: string;
  readonly redacted?: boolean;
  readonly thoughtSignature?: string;
  /** A tool call's name, when it comes after the call has started. */
  readonly name?: string;
  /** A tool call's id, when it comes after the call has started. */
  readonly id?: string;
}

/** What a provider may say about the response as a whole. */
export type ResponseDetails = Pick<AssistantMessage, "responseId" | "responseModel" | "rawStopReason" | "paused">;

/**
 * Turns what a provider says into lawful events, snapshots, usage and cost. Every adapter drives one.
 *
 * Blocks are named by the index that their `start…` method returns, and may interleave. `undefined` and `null` details
 * are ignored, so a vendor's optional fields can be passed as they are. After `done` or `fail` nothing is emitted.
 */
export class MessageBuilder {
  private readonly draft: MessageDraft;
  /** For each block: `undefined` once closed, else the half of a surrogate pair that is waiting for the rest, or "". */
  private readonly held: (string | undefined)[] = [];
  private readonly callIds = new Set<string>();
  private citations: Map<number, GrowingList<Citation>> | undefined;
  private providerBlocks: GrowingList<ProviderBlock> | undefined;
  private length = 0;
  private state: "new" | "started" | "ended" = "new";

  constructor(
    private readonly model: ModelIdentity,
    private readonly onEvent: (event: AssistantMessageEvent) => void,
  ) {
    this.draft = new MessageDraft(emptyMessage(model));
  }

  /** The message so far. */
  get message(): AssistantMessage {
    return this.draft.message;
  }

  /** How many blocks have started. */
  get blockCount(): number {
    return this.held.length;
  }

  /** Whether any event has been emitted. */
  get started(): boolean {
    return this.state !== "new";
  }

  /** Whether the terminal event has been emitted. */
  get ended(): boolean {
    return this.state === "ended";
  }

  /** The newest form of a block. */
  block(contentIndex: number): AssistantContent | undefined {
    return this.draft.block(contentIndex);
  }

  /** Whether a block has started and not ended. */
  isOpen(contentIndex: number): boolean {
    return this.held[contentIndex] !== undefined;
  }

  /** Emits `start`, once. The first block, or `done`, implies it. */
  start(): void {
    if (this.state !== "new") return;
    this.state = "started";
    this.onEvent(vouchFor({ type: "start", partial: this.message }));
  }

  /** Opens a text block. */
  startText(details?: BlockDetails): number {
    return this.startBlock({ type: "text", text: "", ...definedFields(details) });
  }

  /** Opens a thinking block. */
  startThinking(details?: BlockDetails): number {
    return this.startBlock({ type: "thinking", thinking: "", ...definedFields(details) });
  }

  /** Opens a tool call. A missing or repeated id is replaced by a new one. */
  startToolCall(details: BlockDetails): number {
    const id = this.claimCallId(details.id);
    return this.startBlock({ type: "toolCall", id: "", name: "", arguments: {}, ...definedFields({ ...details, id }) });
  }

  /** Adds text, thinking or argument JSON to an open block. No delta is empty or ends in half a character. */
  append(contentIndex: number, text: string): void {
    const held = this.held[contentIndex];
    if (held === undefined || typeof text !== "string") return this.refuseDelta(text);
    let delta = held + text;
    const isSplit = text === "" ? held !== "" : (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800;
    if (isSplit || held) this.held[contentIndex] = isSplit ? delta.slice(-1) : "";
    if (isSplit) delta = delta.slice(0, -1);
    if (delta === "") return;
    if ((this.length += delta.length) > MAX_RESPONSE_LENGTH) {
      throw new FailureError("protocol", `The response is too large: over ${MAX_RESPONSE_LENGTH} characters.`);
    }
    this.emit(this.draft.append(contentIndex, delta));
  }

  /** Sets details of a block, open or closed. The next event carries them. */
  updateBlock(contentIndex: number, details: BlockDetails): void {
    const block = this.block(contentIndex);
    const isNewId = details.id && block?.type === "toolCall" && details.id !== block.id;
    const id = isNewId ? this.claimCallId(details.id) : undefined;
    const fields = definedFields({ ...details, id });
    if (changes(block as BlockDetails, fields)) this.draft.updateBlock(contentIndex, fields);
  }

  /** Adds a citation to a text block, open or closed. */
  addCitation(contentIndex: number, citation: Citation): void {
    let list = this.citations?.get(contentIndex);
    if (!list) {
      list = new GrowingList((citations) => this.draft.updateBlock(contentIndex, { citations }));
      (this.citations ??= new Map()).set(contentIndex, list);
    }
    list.add(definedFields(citation) as Citation);
  }

  /** Closes a block, if it is open. A call's arguments are judged now: `finalArguments` if given, else its deltas. */
  endBlock(contentIndex: number, finalArguments?: string): void {
    const held = this.held[contentIndex];
    if (held === undefined) return;
    this.held[contentIndex] = undefined;
    if (held) this.emit(this.draft.append(contentIndex, held));
    this.citations?.get(contentIndex)?.flush();
    if (this.block(contentIndex)?.type === "toolCall") {
      this.draft.updateBlock(contentIndex, this.draft.argumentsOf(contentIndex).finish(finalArguments));
    }
    this.emit(this.draft.endBlock(contentIndex));
  }

  /** Keeps something that only the provider understands. By default it comes after the blocks so far. */
  addProviderBlock(data: unknown, position: number = this.blockCount): void {
    this.providerBlocks ??= new GrowingList((providerBlocks) => this.draft.update({ providerBlocks }));
    this.providerBlocks.add({ position, data });
  }

  /** Sets details of the response. It is cheap to repeat them. */
  update(details: ResponseDetails): void {
    if (changes(this.message, details)) this.draft.update(definedFields(details));
  }

  /** Sets the counts that are given, keeps the others, and prices the whole. It is cheap to repeat them. */
  setUsage(tokens: Partial<TokenCounts>): void {
    const usage = updateUsage(this.message.usage, tokens, this.model.cost);
    if (usage !== this.message.usage) this.draft.update({ usage });
  }

  /** Closes the open blocks and emits `done`. Between `stop` and `toolUse`, the content decides. */
  done(reason: DoneReason): void {
    this.start();
    for (let contentIndex = 0; contentIndex < this.blockCount; contentIndex++) {
      // A call cut before its first character would otherwise pass for one without arguments.
      if (reason === "length" && this.isOpenCall(contentIndex) && this.draft.argumentsOf(contentIndex).isEmpty) {
        this.refuseCall(contentIndex, "The token limit was reached before the arguments.");
        this.emit(this.draft.endBlock(contentIndex));
      } else {
        this.endBlock(contentIndex);
      }
    }
    if (this.ended) return;
    const stopReason = reason === "length" ? reason : this.callIds.size > 0 ? "toolUse" : "stop";
    this.end({ type: "done", reason: stopReason, message: { ...this.wholeMessage(), stopReason } });
  }

  /** Emits `error`, keeping the content so far. Pass a `FailureError` to say what kind it is. */
  fail(error: unknown): void {
    if (this.ended) return;
    for (let contentIndex = 0; contentIndex < this.blockCount; contentIndex++) {
      if (this.isOpenCall(contentIndex)) {
        this.refuseCall(contentIndex, "The response ended before this call was complete.");
      }
    }
    this.end(failedEvent(this.wholeMessage(), error));
  }

  private startBlock(block: AssistantContent): number {
    this.start();
    const contentIndex = this.held.push("") - 1;
    this.emit(this.draft.startBlock(block));
    return contentIndex;
  }

  private isOpenCall(contentIndex: number): boolean {
    return this.isOpen(contentIndex) && this.block(contentIndex)?.type === "toolCall";
  }

  private wholeMessage(): AssistantMessage {
    this.citations?.forEach((list) => list.flush());
    this.providerBlocks?.flush();
    return this.message;
  }

  private claimCallId(wanted: string | undefined): string {
    let id = typeof wanted === "string" ? wanted : "";
    // Random rather than counted, so that ids differ between the turns of a conversation too.
    while (!id || this.callIds.has(id)) id = `call_${Math.random().toString(36).slice(2)}`;
    this.callIds.add(id);
    return id;
  }

  private refuseCall(contentIndex: number, why: string): void {
    this.held[contentIndex] = undefined;
    this.draft.updateBlock(contentIndex, this.draft.argumentsOf(contentIndex).refuse(why));
  }

  private refuseDelta(text: unknown): void {
    if (this.ended || text === "" || text === undefined || text === null) return;
    const problem = typeof text === "string" ? "for a block that is not open" : "that is not a string";
    throw new FailureError("protocol", `The provider sent a delta ${problem}.`);
  }

  private emit(event: AssistantMessageEvent): void {
    if (this.state !== "ended") this.onEvent(event);
  }

  private end(terminal: AssistantMessageEvent): void {
    this.state = "ended";
    this.draft.message = messageOf(terminal);
    this.onEvent(terminal);
  }
}

function changes<T extends object>(current: T, fields: Partial<T>): boolean {
  for (const key in fields) if ((fields[key] ?? current[key]) !== current[key]) return true;
  return false;
}

function definedFields<T extends object>(fields: T | undefined): Partial<T> {
  const defined: Partial<T> = {};
  for (const key in fields) if (fields[key] !== undefined && fields[key] !== null) defined[key] = fields[key];
  return defined;
}
