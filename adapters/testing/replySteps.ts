import { FailureError } from "../../lib/failure.js";
import type { DoneReason } from "../../lib/messages.js";
import type { PlannedBlock, ReplyPlan } from "./planReply.js";

/** One thing that a scripted model does. A reply that stalls simply has no `done` or `fail`. */
export type ReplyStep =
  | { readonly type: "start" }
  | { readonly type: "open"; readonly block: PlannedBlock }
  | { readonly type: "delta"; readonly block: PlannedBlock; readonly delta: string }
  | { readonly type: "close"; readonly block: PlannedBlock }
  | { readonly type: "done"; readonly reason: DoneReason }
  | { readonly type: "fail"; readonly error: FailureError };

/** The steps of a reply, made one at a time. A fault comes straight after a delta, and leaves its block open. */
export function* replySteps(plan: ReplyPlan): Generator<ReplyStep, void> {
  const { ending, blocks, chunkSize } = plan;
  const isFault = ending === "stall" || ending instanceof FailureError;
  if (plan.starts) yield { type: "start" };

  const writers = blocks.map((block) => blockSteps(block, chunkSize));
  let deltasLeft = plan.afterDeltas;
  let open = blocks.length;
  for (const step of plan.interleave ? inTurn(writers) : inSequence(writers)) {
    if (deltasLeft <= 0 || (isFault && step.type === "close" && --open === 0)) break;
    if (step.type === "delta") deltasLeft--;
    yield step;
  }

  if (ending instanceof FailureError) yield { type: "fail", error: ending };
  else if (ending !== "stall") yield { type: "done", reason: ending };
}

function* blockSteps(block: PlannedBlock, chunkSize: number): Generator<ReplyStep, void> {
  yield { type: "open", block };
  for (const delta of block.deltas ?? chunks(block.text, chunkSize)) yield { type: "delta", block, delta };
  yield { type: "close", block };
}

function* chunks(text: string, size: number): Generator<string, void> {
  for (let from = 0, to; from < text.length; from = to) {
    to = from + size;
    if ((text.codePointAt(to - 1) ?? 0) > 0xffff) to++;
    yield text.slice(from, to);
  }
}

function* inSequence<T>(sources: Iterable<T>[]): Generator<T, void> {
  for (const source of sources) yield* source;
}

function* inTurn<T>(sources: Iterator<T, void>[]): Generator<T, void> {
  const unfinished = new Set(sources);
  while (unfinished.size > 0) {
    for (const source of unfinished) {
      const next = source.next();
      if (next.done) unfinished.delete(source);
      else yield next.value;
    }
  }
}
