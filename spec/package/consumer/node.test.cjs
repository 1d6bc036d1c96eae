const rx = require("rx-assistant");
const { LOOPBACK_APIS, startLoopback } = require("rx-assistant/testing/server");

require("./kitTests.cjs")({ it, expect }, require("rxjs"), rx, require("rx-assistant/testing"));

it.each(LOOPBACK_APIS)("streams from a real server through the lazily loaded %s", async (api) => {
  const server = await startLoopback({ responses: ["Hello"] });
  const context = { messages: [{ role: "user", content: "Hi" }] };
  const message = await rx.stream(server.model(api), context, { apiKey: "made-up" }).result();
  await server.close();
  expect([message.errorMessage, rx.textOf(message)]).toEqual([undefined, "Hello"]);
});

it.each(Object.keys(require("rx-assistant/package.json").exports))("loads %s", (subpath) => {
  expect(Object.keys(require(`rx-assistant${subpath.slice(1)}`))).not.toEqual([]);
});
