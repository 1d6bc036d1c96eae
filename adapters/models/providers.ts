import type { KnownApi } from "../../lib/model.js";
import { keyVariableOf, readEnvironment } from "../provider/keyVariables.js";

/** A provider that `getModel` knows. */
export interface ProviderInfo {
  readonly id: string;
  readonly api: KnownApi;
  /** `undefined` where each customer has their own, and the environment does not name one. */
  readonly baseUrl: string | undefined;
  /** The environment variable that holds its key. Local servers have none. */
  readonly keyVariable: string | undefined;
}

/** The providers that `getModel` knows. Azure's address and Bedrock's region are read from the environment. */
export function getProviders(): ProviderInfo[] {
  const awsRegion = readEnvironment("AWS_REGION") ?? readEnvironment("AWS_DEFAULT_REGION") ?? "us-east-1";
  const rows: [id: string, api: KnownApi, baseUrl: string | undefined][] = [
    ["anthropic", "anthropic-messages", "https://api.anthropic.com"],
    ["openai", "openai-responses", "https://api.openai.com/v1"],
    ["azure", "openai-responses", readEnvironment("AZURE_OPENAI_BASE_URL")],
    ["google", "google-generative-ai", "https://generativelanguage.googleapis.com/v1beta"],
    ["google-vertex", "google-generative-ai", "https://aiplatform.googleapis.com/v1/publishers/google"],
    ["amazon-bedrock", "bedrock-converse-stream", `https://bedrock-runtime.${awsRegion}.amazonaws.com`],
    ["openrouter", "openai-completions", "https://openrouter.ai/api/v1"],
    ["deepseek", "openai-completions", "https://api.deepseek.com"],
    ["groq", "openai-completions", "https://api.groq.com/openai/v1"],
    ["xai", "openai-responses", "https://api.x.ai/v1"],
    ["mistral", "openai-completions", "https://api.mistral.ai/v1"],
    ["cerebras", "openai-completions", "https://api.cerebras.ai/v1"],
    ["together", "openai-completions", "https://api.together.xyz/v1"],
    ["ollama", "openai-completions", "http://127.0.0.1:11434/v1"],
    ["vllm", "openai-completions", "http://127.0.0.1:8000/v1"],
    ["lmstudio", "openai-completions", "http://127.0.0.1:1234/v1"],
    ["llama.cpp", "openai-completions", "http://127.0.0.1:8080/v1"],
  ];
  return rows.map(([id, api, baseUrl]) => ({ id, api, baseUrl, keyVariable: keyVariableOf(id) }));
}
