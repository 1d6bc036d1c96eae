/** For each hosted provider: the variable that holds its key, and its domain, where a request without one is useless. */
const VENDORS = new Map<string, readonly [variable: string, domain: string]>([
  ["amazon-bedrock", ["AWS_BEARER_TOKEN_BEDROCK", "amazonaws.com"]],
  ["anthropic", ["ANTHROPIC_API_KEY", "anthropic.com"]],
  ["azure", ["AZURE_OPENAI_API_KEY", "azure.com"]],
  ["cerebras", ["CEREBRAS_API_KEY", "cerebras.ai"]],
  ["deepseek", ["DEEPSEEK_API_KEY", "deepseek.com"]],
  ["google", ["GEMINI_API_KEY", "googleapis.com"]],
  ["google-vertex", ["GOOGLE_CLOUD_API_KEY", "googleapis.com"]],
  ["groq", ["GROQ_API_KEY", "groq.com"]],
  ["mistral", ["MISTRAL_API_KEY", "mistral.ai"]],
  ["openai", ["OPENAI_API_KEY", "openai.com"]],
  ["openrouter", ["OPENROUTER_API_KEY", "openrouter.ai"]],
  ["together", ["TOGETHER_API_KEY", "together.xyz"]],
  ["xai", ["XAI_API_KEY", "x.ai"]],
]);

/** The environment variable that holds a provider's key. Local servers and unknown providers have none. */
export function keyVariableOf(provider: string): string | undefined {
  return VENDORS.get(provider)?.[0];
}

/** Whether `url` is the provider's own service, as opposed to a local server or a proxy that may add the key itself. */
export function isVendorUrl(provider: string, url: URL): boolean {
  const domain = VENDORS.get(provider)?.[1];
  return domain !== undefined && `.${url.hostname}`.endsWith(`.${domain}`);
}

/** An environment variable, where there is an environment. */
export function readEnvironment(variable: string | undefined): string | undefined {
  return (variable && globalThis.process?.env?.[variable]) || undefined;
}
