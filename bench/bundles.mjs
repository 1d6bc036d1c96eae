import { build } from "esbuild";
import { gzipSync } from "node:zlib";

const aiSdk = (provider, factory) =>
  `export { streamText } from "ai"; export { ${factory} } from "@ai-sdk/${provider}";`;
const pi = (api) => `export { stream } from "@earendil-works/pi-ai/api/${api}";`;

const ENTRIES = {
  Anthropic: {
    ours: 'export { streamAnthropic } from "rx-assistant/anthropic";',
    pi: pi("anthropic-messages"),
    "ai-sdk": aiSdk("anthropic", "createAnthropic"),
    vendor: 'export { default } from "@anthropic-ai/sdk";',
  },
  "Chat Completions": {
    ours: 'export { streamOpenAICompletions } from "rx-assistant/openai-completions";',
    pi: pi("openai-completions"),
    "ai-sdk": aiSdk("openai", "createOpenAI"),
    vendor: 'export { default } from "openai";',
  },
};

async function gzippedKb(contents, external) {
  const stdin = { contents, resolveDir: import.meta.dirname };
  const { outputFiles } = await build({ stdin, external, bundle: true, minify: true, format: "esm", write: false });
  return gzipSync(outputFiles[0].contents).length / 1000;
}

/** The size of each library's minified bundle for one provider. Only the peers may leave out Node's modules. */
export async function bundleSizes() {
  const results = [];
  for (const [provider, entries] of Object.entries(ENTRIES)) {
    const sizes = {};
    for (const [name, code] of Object.entries(entries))
      sizes[name] = await gzippedKb(code, name === "ours" ? [] : ["node:*"]);
    results.push([provider, sizes]);
  }
  return results;
}
