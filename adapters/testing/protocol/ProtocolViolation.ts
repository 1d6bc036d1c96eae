/** The checks of `verifyProtocol`. */
export type ProtocolRule =
  | "shape"
  | "no-error"
  | "start"
  | "terminal"
  | "blocks"
  | "deltas"
  | "snapshot"
  | "immutable"
  | "identity"
  | "tool-calls"
  | "plain-data"
  | "run"
  | "turn"
  | "messages"
  | "tools"
  | "retry"
  | "compaction"
  | "settled";

/** The first place at which events break the protocol. */
export class ProtocolViolation extends Error {
  override readonly name = "ProtocolViolation";

  constructor(
    readonly rule: ProtocolRule,
    /** The offending event's place, from 0. For a fault at the end, the number of events. */
    readonly index: number,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** What a checker throws. It does not know where in the stream it is. */
export class Breach extends Error {
  constructor(
    readonly rule: ProtocolRule,
    problem: string,
  ) {
    super(problem);
  }
}

/** Throws unless `condition` holds. */
export function ensure(condition: unknown, rule: ProtocolRule, problem: string): asserts condition {
  if (!condition) throw new Breach(rule, problem);
}
