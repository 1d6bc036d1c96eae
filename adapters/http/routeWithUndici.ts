import { Agent, EnvHttpProxyAgent, type Dispatcher } from "undici";

const LOOPBACK = /^((.+\.)?localhost|127(\.\d+){3}|\[::1\])$/;

let byEnvironment: Dispatcher | undefined;
let forLoopback: Dispatcher | undefined;

/** The shared pool for a host. It goes through the proxy that the environment names, if that can reach the host. */
export function defaultDispatcher(hostname: string): Dispatcher {
  byEnvironment ??= new EnvHttpProxyAgent();
  if (!LOOPBACK.test(hostname)) return byEnvironment;
  return (forLoopback ??= namesRemoteProxy(process.env) ? new Agent() : byEnvironment);
}

/** A proxy on another machine cannot reach a server on this one, and must not see what was meant for it. */
function namesRemoteProxy(env: NodeJS.Dict<string>): boolean {
  const proxies = [env.http_proxy ?? env.HTTP_PROXY, env.https_proxy ?? env.HTTPS_PROXY];
  return proxies.some((proxy) => proxy && !LOOPBACK.test(new URL(proxy).hostname));
}
