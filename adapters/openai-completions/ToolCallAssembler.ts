import type { JsonObject } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import type { Tool } from "../../lib/request.js";
import { argumentsIn, labelIn, objectIn, unreadable } from "../provider/fields.js";
import { ArgumentText, opensObject } from "./ArgumentText.js";

interface Fragment {
  readonly index: unknown;
  readonly id: string | undefined;
  readonly name: string | undefined;
  readonly text: string;
}

interface Call {
  readonly index: unknown;
  id: string | undefined;
  name: string | undefined;
  signature?: string;
  readonly args: ArgumentText;
  /** Whether the newest fragment had the name and nothing more, as the head of another call to this tool would. */
  wasRenamed: boolean;
  /** Set once the call has a name. */
  contentIndex?: number;
}

/**
 * Sorts the fragments in `tool_calls` into calls.
 *
 * By the book a fragment's `index` says which call it belongs to. In practice `index` and `id` may each be missing or
 * the same for every call, and `id` and `name` may be repeated or late, so the arguments are taken as evidence too.
 */
export class ToolCallAssembler {
  private readonly calls: Call[] = [];
  private readonly byIndex = new Map<unknown, Call>();
  private readonly byId = new Map<string, Call>();
  /** Calls that one delta announced under one index, or none. Only their order says whose arguments are whose. */
  private siblings: readonly Call[] = [];

  constructor(
    private readonly builder: MessageBuilder,
    private readonly tools: readonly Tool[],
    private readonly beforeCall: () => void,
  ) {}

  /** Reads a delta's `tool_calls`. */
  readFragments(entries: readonly JsonObject[]): void {
    const known = this.calls.length;
    entries.forEach((entry, position) => {
      const fragment = toFragment(entry);
      if (!fragment.text && !fragment.id && !fragment.name && !entry.extra_content) return;
      const found = this.findSibling(fragment, position) ?? this.find(fragment);
      const call = found && !this.startsAnother(found, fragment) ? found : this.add(fragment, found);
      this.extend(call, fragment, entry.extra_content);
    });
    if (this.calls.length === known) return;
    const added = this.calls.slice(known);
    const areAlike = added.length > 1 && added.every(({ index, args }) => index === added[0]!.index && !args.text);
    this.siblings = areAlike ? added : [];
  }

  /** Reads one entry of a whole message's `tool_calls`, which is a call of its own whatever its id. */
  readWhole(entry: JsonObject): void {
    const fragment = toFragment(entry);
    this.extend(this.add(fragment), fragment, entry.extra_content);
  }

  /** No more arguments will come. It throws if some came for a call that was never named. */
  finish(): void {
    for (const { contentIndex, args } of this.calls) {
      if (contentIndex === undefined && args.text) throw unreadable("a tool call without a name");
      if (args.isPlaceholder) this.builder.append(contentIndex!, args.text);
    }
  }

  private findSibling({ index, id, name }: Fragment, position: number): Call | undefined {
    if (this.siblings.length === 0 || id || name || index !== this.siblings[0]!.index) return undefined;
    return this.siblings.find(({ args }, at) => at >= position && !args.isComplete());
  }

  /** The call that a fragment continues, unless it starts another. */
  private find({ index, id, name, text }: Fragment): Call | undefined {
    const latest = this.calls.at(-1);
    const atIndex = index === undefined ? latest : this.byIndex.get(index);
    if (atIndex && (!id || id === atIndex.id)) return atIndex;
    const withId = id ? this.byId.get(id) : undefined;
    if (withId && (index === undefined || index === withId.index || !name)) return withId;
    if (atIndex || id || name || !text || !latest || latest.args.isComplete()) return atIndex;
    // Some gateways number a call's head and its arguments differently.
    this.byIndex.set(index, latest);
    return latest;
  }

  private startsAnother(call: Call, { id, name, text }: Fragment): boolean {
    const hasOtherId = id !== undefined && call.id !== undefined && id !== call.id;
    if (!name && !hasOtherId && !call.wasRenamed) return false;
    if (name && call.name && name !== call.name) return hasOtherId || !this.continuesName(call, name);
    if (hasOtherId) return (!text || opensObject(text)) && (name !== undefined || call.args.isComplete());
    return opensObject(text) && call.args.isComplete() && !call.args.isEchoedBy(text);
  }

  /** Whether the name itself is arriving in pieces, judging by the tools on offer. */
  private continuesName(call: Call, piece: string): boolean {
    return (
      call.args.text === "" &&
      this.tools.some((tool) => tool.name.startsWith(call.name + piece)) &&
      !this.tools.some((tool) => tool.name === piece)
    );
  }

  private add({ index, id, name }: Fragment, previous?: Call): Call {
    const inherited = previous?.wasRenamed ? previous.name : undefined;
    const call: Call = { index, id, name: name ?? inherited, args: new ArgumentText(), wasRenamed: false };
    this.calls.push(call);
    this.byIndex.set(index, call);
    if (id) this.byId.set(id, call);
    return call;
  }

  private extend(call: Call, { id, name, text }: Fragment, extraContent: unknown): void {
    if (name || text) call.wasRenamed = !text && name === call.name && call.args.text !== "";
    if (id || name || extraContent) this.identify(call, id, name, extraContent);
    const delta = call.args.push(text);
    if (call.contentIndex !== undefined) return this.builder.append(call.contentIndex, delta);
    if (!call.name) return;
    this.beforeCall();
    call.contentIndex = this.builder.startToolCall({ id: call.id, name: call.name, thoughtSignature: call.signature });
    if (!call.args.isPlaceholder) this.builder.append(call.contentIndex, call.args.text);
  }

  private identify(call: Call, id: string | undefined, name: string | undefined, extraContent: unknown): void {
    const lateId = call.id ? undefined : id;
    const isNewName = name !== undefined && name !== call.name;
    if (lateId) this.byId.set((call.id = lateId), call);
    if (isNewName) call.name = (call.name ?? "") + name;
    if (extraContent) call.signature = JSON.stringify(extraContent);
    if (call.contentIndex !== undefined && (lateId || isNewName || extraContent)) {
      this.builder.updateBlock(call.contentIndex, { id: lateId, name: call.name, thoughtSignature: call.signature });
    }
  }
}

function toFragment(entry: JsonObject): Fragment {
  // A custom tool's input is free text, which is then judged like any other arguments.
  const called = objectIn(entry.function ?? entry.custom, "function");
  return {
    index: entry.index ?? undefined,
    id: labelIn(entry.id),
    name: labelIn(called.name),
    text: argumentsIn(called.arguments ?? called.input),
  };
}
