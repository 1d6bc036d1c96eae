import type { Subscription } from "rxjs";
import type { Session } from "../../operators/session/Session.js";

/** Why a call is denied when there is no user and no client. */
export const NO_APPROVER = "There is no one to approve this call.";

/** Denies each call that waits for approval, now or later. With no one to ask, the run would wait for ever. */
export function denyApprovals(session: Session): Subscription {
  return session.state$.subscribe(({ pendingApprovals }) => {
    for (const { toolCallId } of pendingApprovals) session.deny(toolCallId, NO_APPROVER);
  });
}
