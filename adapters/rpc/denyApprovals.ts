import type { Subscription } from "rxjs";
import type { Session } from "../../operators/session/Session.js";

/** Denies each call that waits for approval, now or later. With no one to ask, the run would wait for ever. */
export function denyApprovals(session: Session): Subscription {
  return session.state$.subscribe(({ pendingApprovals }) => {
    for (const { toolCallId } of pendingApprovals) session.deny(toolCallId, "There is no one to approve this call.");
  });
}
