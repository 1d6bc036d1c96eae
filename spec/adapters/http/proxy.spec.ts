import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { textOf } from "rx-assistant";
import { serve } from "../../support/serving.js";

it("goes through the proxy that the environment names, except to hosts in NO_PROXY", async () => {
  const [proxied, direct] = [await serve("openai-completions", ["one"]), await serve("openai-completions", ["two"])];
  const tunnels = [];
  const proxy = createServer().on("connect", ({ url }, client) => {
    tunnels.push(url);
    const upstream = connect(new URL(proxied.url).port, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    client.pipe(upstream).pipe(client);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  process.env.http_proxy = `http://127.0.0.1:${proxy.address().port}`;
  process.env.no_proxy = new URL(direct.url).host;

  expect([textOf(await proxied.call().result()), textOf(await direct.call().result())]).toEqual(["one", "two"]);
  expect(tunnels).toEqual([new URL(proxied.url).host]);
  proxy.close();
});
