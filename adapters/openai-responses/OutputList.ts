import type { JsonObject } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import { startItem, type OutputItem } from "./outputItems.js";

const IDENTITY = ["type", "id", "call_id", "name"];

/**
 * The items of one response, and which of them an event is about.
 *
 * Neither key can be trusted alone: Copilot changes an item's id on every event, llama.cpp sends no `output_index`, and
 * others use one index for several items.
 */
export class OutputList {
  readonly items: OutputItem[] = [];
  private readonly byIndex = new Map<unknown, OutputItem>();
  private readonly byId = new Map<unknown, OutputItem>();
  /** Calls that were announced whole. Perplexity announces its own searches so, and then ends them as their results. */
  private readonly unconfirmed = new Map<unknown, JsonObject>();

  constructor(private readonly builder: MessageBuilder) {}

  /** Starts an item, unless it is under way: a call that was announced twice must not run twice. */
  announce(index: unknown, announced: JsonObject): void {
    const atIndex = this.byIndex.get(index);
    const earlier = this.unconfirmed.get(index) ?? (atIndex?.isDone ? undefined : atIndex?.announced);
    if (earlier && IDENTITY.every((field) => earlier[field] === announced[field])) return;
    const isWhole = announced.type === "function_call" && announced.status === "completed" && announced.arguments;
    if (!isWhole || this.unconfirmed.has(index)) this.confirmCalls();
    if (isWhole) this.unconfirmed.set(index, announced);
    else this.add(index, announced);
  }

  /** The item that a delta or the like is about. One that was never announced is started. */
  itemOf(type: string, { output_index: index, item_id: id }: JsonObject): OutputItem {
    if (this.unconfirmed.size > 0) this.confirmCalls();
    return (
      this.find(type, index, id) ??
      this.find(type, undefined, callKey({ type, call_id: id })) ??
      this.guess(type, index) ??
      this.add(index, { type, id })
    );
  }

  /** Takes an item's final form. */
  finish(index: unknown, final: JsonObject): void {
    if (`${final.type}`.endsWith("_results")) this.unconfirmed.delete(index);
    else this.confirmCalls();
    const item = this.identify(index, final) ?? this.guess(final.type, index) ?? this.add(index, final);
    item.finish(final);
  }

  /** Takes the response's whole `output`, which may have items that no event told of, and finishes every item. */
  finishAll(output: readonly JsonObject[]): void {
    this.confirmCalls();
    const unmatched = new Set(this.items);
    const matches = output.map((final) => {
      const item = this.identify(undefined, final);
      return item && unmatched.delete(item) ? item : undefined;
    });
    output.forEach((final, position) => {
      // The order of `output` is not always that of the events, but within one type it is.
      const item = matches[position] ?? take(unmatched, final.type) ?? this.add(undefined, final);
      item.finish(final);
    });
    for (const item of unmatched) item.finish(item.announced);
  }

  private confirmCalls(): void {
    for (const [index, announced] of this.unconfirmed) this.add(index, announced);
    this.unconfirmed.clear();
  }

  private add(index: unknown, announced: JsonObject): OutputItem {
    const item = startItem(this.builder, announced);
    this.items.push(item);
    if (typeof index === "number") this.byIndex.set(index, item);
    if (announced.id) this.byId.set(announced.id, item);
    if (announced.call_id) this.byId.set(callKey(announced), item);
    return item;
  }

  private identify(index: unknown, final: JsonObject): OutputItem | undefined {
    // Either id may be the same for every call, in which case the other tells them apart.
    const withId = this.find(final.type, index, final.id);
    const callId = withId?.announced.call_id;
    if (withId && (!callId || !final.call_id || callId === final.call_id)) return withId;
    const withCallId = this.byId.get(callKey(final));
    return withCallId?.isDone ? undefined : withCallId;
  }

  private find(type: unknown, index: unknown, id: unknown): OutputItem | undefined {
    const atIndex = this.byIndex.get(index);
    if (atIndex && atIndex.announced.id === id && atIndex.announced.type === type) return atIndex;
    const withId = this.byId.get(id);
    return withId?.announced.type === type ? withId : undefined;
  }

  /** For an event whose id says nothing: the unfinished item at its index or, with no index, the latest one. */
  private guess(type: unknown, index: unknown): OutputItem | undefined {
    const fits = (item: OutputItem | undefined): boolean => item?.announced.type === type && !item?.isDone;
    const item = typeof index === "number" ? this.byIndex.get(index) : this.items.findLast(fits);
    return fits(item) ? item : undefined;
  }
}

/** A call and its output have the same `call_id`. */
function callKey({ type, call_id }: JsonObject): string {
  return `${type} ${call_id}`;
}

function take(items: Set<OutputItem>, type: unknown): OutputItem | undefined {
  for (const item of items) if (item.announced.type === type && items.delete(item)) return item;
  return undefined;
}
