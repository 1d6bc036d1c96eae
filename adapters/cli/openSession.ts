import { describeError } from "../../lib/failure.js";
import { createSession } from "../../operators/createSession.js";
import type { SessionOptions } from "../../operators/session/options.js";
import type { Session } from "../../operators/session/Session.js";
import { stream } from "../provider/stream.js";
import { whenDrained } from "../terminal/output.js";
import { chooseModel, keyFor, lacksServerKey, requireKey, SERVER_KEY } from "./chooseModel.js";
import type { Flags } from "./flags.js";
import type { Host } from "./Host.js";
import { loadTools } from "./loadTools.js";

/** The options of the session that the flags describe. Throws if there can be none. */
export async function sessionOptionsOf(flags: Flags, host: Host): Promise<SessionOptions> {
  const model = await chooseModel(flags);
  // An RPC client may set another model before its first prompt.
  if (flags.mode !== "rpc") requireKey(flags, model);
  return {
    model,
    tools: await loadTools(flags.tools),
    streamFn: stream,
    systemPrompt: flags.system,
    thinkingLevel: flags.thinking,
    maxTokens: flags.maxTokens,
    getApiKey: (provider) => keyFor(flags, provider),
    onResponse: ({ status }, { provider }) => {
      if (status === 401 && lacksServerKey(flags, provider))
        console.error(`To give the server a key, set ${SERVER_KEY}.`);
    },
    whenReady: whenDrained(host.stdout),
    onError: (error) => console.error(describeError(error)),
    signal: host.signal,
  };
}

/** Opens a session, in a file if there is a path. */
export async function openSession(options: SessionOptions, path: string | undefined): Promise<Session> {
  const store = path ? (await import("../file-store/fileStore.js")).fileStore(path) : undefined;
  return createSession({ ...options, store });
}
