import { deltaOf, type AnyEvent } from "./anyEvent.js";
import type { DeltaEvent } from "./events.js";
import { GrowingText } from "./GrowingText.js";
import type { AssistantMessage } from "./messages.js";
import { proseOf } from "./proseOf.js";
import { blockAt } from "./snapshots.js";

interface Pending {
  readonly key: number | string;
  latest: AnyEvent;
  /** The deltas so far, unless they are the whole text of their block. */
  readonly delta: GrowingText | undefined;
}

/** Whether an event is one that `DeltaMerger` takes. */
export function isUpdate(event: AnyEvent): boolean {
  return (
    deltaOf(event) !== undefined || event.type === "tool_execution_update" || event.type === "bash_execution_update"
  );
}

/**
 * Merges a run of updates into one event for each block, tool call or shell command.
 * `throttleRender` and the log for late subscribers both use it.
 */
export class DeltaMerger<T extends AnyEvent> {
  private readonly trustsSnapshots: boolean;
  private pending: Map<number | string, Pending> | undefined;
  // Nearly every delta continues the block before it, so this saves a look-up.
  private last: Pending | undefined;
  private snapshot: AssistantMessage | undefined;

  /** Where snapshots are sure to hold just what the deltas add up to, a block's text need not be joined again. */
  constructor({ trustsSnapshots = false }: { readonly trustsSnapshots?: boolean } = {}) {
    this.trustsSnapshots = trustsSnapshots;
  }

  /** Whether nothing is waiting to be taken. */
  get isEmpty(): boolean {
    return !this.pending;
  }

  /** Takes the event if it is an update. If not, the caller passes on the merged events first, then that event. */
  absorb(event: T): boolean {
    const blockDelta = deltaOf(event);
    if (blockDelta) {
      this.snapshot = blockDelta.partial;
      this.add(blockDelta.contentIndex, event, blockDelta.delta);
    } else if (event.type === "tool_execution_update") {
      this.add(`tool ${event.toolCallId}`, event, "");
    } else if (event.type === "bash_execution_update") {
      this.add(`bash ${event.id}`, event, event.delta);
    } else {
      return false;
    }
    return true;
  }

  /** The merged events, in the order in which their blocks were first seen. All carry the newest snapshot. */
  peek(): T[] {
    return this.pending ? Array.from(this.pending.values(), (pending) => this.merge(pending) as T) : [];
  }

  /** Gives the merged events and starts again. */
  take(): T[] {
    const events = this.peek();
    this.pending = this.last = this.snapshot = undefined;
    return events;
  }

  private add(key: number | string, event: AnyEvent, delta: string): void {
    let pending = this.last?.key === key ? this.last : this.pending?.get(key);
    if (!pending) {
      const isWholeText = this.trustsSnapshots && typeof key === "number" && this.proseAt(key) === delta;
      pending = { key, latest: event, delta: isWholeText ? undefined : new GrowingText() };
      (this.pending ??= new Map()).set(key, pending);
    }
    pending.latest = event;
    pending.delta?.append(delta);
    this.last = pending;
  }

  private proseAt(contentIndex: number): string {
    return proseOf(blockAt(this.snapshot!, contentIndex));
  }

  private merge({ key, latest, delta: joined }: Pending): AnyEvent {
    if (latest.type === "tool_execution_update") return latest;
    const delta = joined?.value ?? this.proseAt(key as number);
    if (latest.type === "bash_execution_update") return { ...latest, delta };
    const partial = this.snapshot!;
    const merged: DeltaEvent = { ...deltaOf(latest)!, delta, partial };
    return latest.type === "message_update" ? { ...latest, message: partial, assistantMessageEvent: merged } : merged;
  }
}
