import { checkOptions } from "./session/checkOptions.js";
import type { SessionOptions } from "./session/options.js";
import type { Session } from "./session/Session.js";
import { SessionShell } from "./session/SessionShell.js";

/**
 * Opens a conversation that keeps its history, queues prompts, retries and compacts. If its store has entries, it goes
 * on from the last of them.
 *
 * @throws If `model`, `store`, `extensions` or `signal` is not what its name says.
 * @example
 * const session = createSession({ model, tools: [weather] });
 * session.state$.subscribe(render);
 * await session.prompt("Is it raining in Oslo?");
 */
export function createSession(options: SessionOptions): Session {
  checkOptions(options);
  return new SessionShell(options);
}
