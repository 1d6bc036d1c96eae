import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { chromium } from "playwright-core";
import { launchOptions } from "../../chromium.mjs";

const PAGE =
  '<!doctype html><link rel="icon" href="data:,"><main></main><script type="module" src="/stdin.js"></script>';
const POLICY = "default-src 'none'; script-src 'self'; img-src data:; connect-src http://127.0.0.1:*";

/**
 * Bundles `script` with no shims, and runs it in Chromium under a policy that forbids eval.
 * The test fails at an uncaught error or a breach of the policy, even one that the script catches.
 */
export async function openPage(t, script) {
  const { outputFiles } = await build({
    stdin: { contents: script, loader: "jsx", resolveDir: fileURLToPath(new URL("../dist", import.meta.url)) },
    ...{
      bundle: true,
      splitting: true,
      format: "esm",
      platform: "browser",
      jsx: "automatic",
      outdir: "/",
      write: false,
    },
  });
  const server = createServer(({ url }, response) => {
    const file = outputFiles.find(({ path }) => path === url);
    response.writeHead(200, {
      "content-type": file ? "text/javascript" : "text/html",
      "content-security-policy": POLICY,
    });
    response.end(file?.text ?? PAGE);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());

  const browser = await chromium.launch(launchOptions);
  const problems = [];
  t.after(() => browser.close().then(() => assert.deepEqual(problems, [])));
  const page = await browser.newPage();
  page.on("pageerror", (error) => problems.push(error.message));
  await page.exposeFunction("report", (problem) => problems.push(problem));
  await page.addInitScript(() =>
    addEventListener("securitypolicyviolation", (event) => window.report(event.blockedURI)),
  );
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  return { page, problems };
}
