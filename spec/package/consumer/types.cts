// Only compiled: the declarations must hold together, and type the matchers.
import { agentLoop, type AgentEvent } from "rx-assistant";
import { createFaux, eventsOf, matchers, verifyProtocol } from "rx-assistant/testing";
import { startLoopback } from "rx-assistant/testing/server";

expect.extend(matchers);
const events: AgentEvent[] = eventsOf("agent", "ATMmta");
expect(events).toFollowProtocol("agent");
// @ts-expect-error There is no such layer.
expect(events).toFollowProtocol("provider");

agentLoop("Hi", { messages: [] }, createFaux({ responses: [({ prompt }) => prompt] })).pipe(verifyProtocol());
void startLoopback({ responses: ({ api }) => ({ body: api }) });
