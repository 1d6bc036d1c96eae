import { map } from "rxjs";

/** A letter for each of the 23 types: capitals open, small letters close. */
export const LETTERS = {
  A: "agent_start",
  a: "agent_end",
  T: "turn_start",
  t: "turn_end",
  M: "message_start",
  u: "message_update",
  m: "message_end",
  X: "tool_execution_start",
  p: "tool_execution_update",
  x: "tool_execution_end",
  z: "agent_settled",
  R: "auto_retry_start",
  r: "auto_retry_end",
  C: "compaction_start",
  c: "compaction_end",
  S: "summarization_retry_scheduled",
  g: "summarization_retry_attempt_start",
  s: "summarization_retry_finished",
  q: "queue_update",
  e: "entry_appended",
  n: "session_info_changed",
  l: "thinking_level_changed",
  b: "bash_execution_update",
};

export const toTypes = () => map(({ type }) => type);

/** A marble diagram from the letters of each frame, which spares counting the frames that a long group takes up. */
export function frames(lettersByFrame) {
  let now = 0;
  return Object.entries(lettersByFrame)
    .map(([frame, letters]) => {
      const group = `(${letters.replaceAll(" ", "")})`;
      const wait = Number(frame) - now;
      now = Number(frame) + group.length;
      return ` ${wait}ms ${group}`;
    })
    .join("");
}
