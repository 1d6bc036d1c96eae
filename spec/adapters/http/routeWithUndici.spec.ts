import { Agent, EnvHttpProxyAgent } from "undici";
import { defaultDispatcher } from "../../../adapters/http/routeWithUndici.js";

describe("with a proxy on another machine", () => {
  beforeAll(() => (process.env.http_proxy = "http://proxy.invalid:3128"));

  it.each(["localhost", "llm.localhost", "127.0.0.1", "127.8.0.3", "[::1]"])("%s is reached directly", (host) => {
    expect(defaultDispatcher(host)).toBeInstanceOf(Agent);
  });

  it.each(["example.com", "localhost.example.com", "127.0.0.1.example.com"])("%s follows the environment", (host) => {
    expect(defaultDispatcher(host)).toBeInstanceOf(EnvHttpProxyAgent);
  });
});
