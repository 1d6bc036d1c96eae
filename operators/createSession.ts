import type { SessionOptions } from "./session/options.js";
import type { Session } from "./session/Session.js";
import { SessionShell } from "./session/SessionShell.js";

/**
 * Opens a conversation that keeps its history, queues prompts, retries and compacts. If its store has entries, it goes
 * on from the last of them.
 *
 * @example
 * const session = createSession({ model, tools: [weather] });
 * session.state$.subscribe(render);
 * await session.prompt("Is it raining in Oslo?");
 */
export function createSession(options: SessionOptions): Session {
  if (!options?.model) throw new TypeError("createSession needs a model.");
  return new SessionShell(options);
}
