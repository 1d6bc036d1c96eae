import type { ToolResult } from "../../lib/agentEvents.js";
import type { AnyEvent } from "../../lib/anyEvent.js";
import type { TextContent } from "../../lib/messages.js";
import type { OfLayer, WireRecord } from "./records.js";

/**
 * A wire record without what the receiver already knows. Only `fromWire` reads it.
 *
 * A string is a delta for the block of the record before it, and a pair is a delta for the block at that index.
 * An object is a record that may lack its usage or its block's whole text, and may give a message as its number among
 * those sent or as changes to the newest snapshot.
 */
export type CompactRecord<T extends AnyEvent = AnyEvent> = OfLayer<T> &
  (
    | string
    | readonly [contentIndex: number, delta: string]
    | { readonly type: string; readonly [field: string]: unknown }
    | WireRecord
  );

/** The text that a tool's update starts with. It usually repeats the update before it. */
export function leadingText(result: ToolResult | undefined): string {
  const first = result?.content?.[0];
  return first?.type === "text" ? first.text : "";
}

/** The result with another leading text. */
export function withLeadingText(result: ToolResult, text: string): ToolResult {
  return { ...result, content: result.content.with(0, { ...(result.content[0] as TextContent), text }) };
}
