import { parseArgs } from "node:util";
import { THINKING_LEVELS, type KnownApi, type ThinkingLevel } from "../../lib/model.js";
import { UsageError } from "./errors.js";

/** The command line, checked. */
export interface Flags {
  readonly mode?: "text" | "json" | "rpc";
  /** The words that are not flags, joined by spaces. */
  readonly prompt: string;
  readonly provider?: string;
  readonly model?: string;
  readonly api?: KnownApi;
  readonly baseUrl?: string;
  readonly contextWindow?: number;
  readonly maxTokens?: number;
  readonly system?: string;
  readonly thinking?: ThinkingLevel;
  readonly session?: string;
  readonly tools: readonly string[];
  readonly snapshots?: boolean;
  readonly help?: boolean;
  readonly version?: boolean;
}

const APIS: readonly KnownApi[] = [
  "openai-completions",
  "openai-responses",
  "anthropic-messages",
  "google-generative-ai",
  "bedrock-converse-stream",
];

/** A list in Markdown, or a diff. No flag has white space in its name. */
const TEXT_WITH_DASH = /^-[^=]*?\s/;
/** Put before such text, so that `parseArgs` does not take it for a flag. No real argument can hold it. */
const SHIELD = "\0";

/** What `--help` prints. */
export const HELP: string = `Usage: rx-assistant [flags] [prompt]

Chats with a model. With piped input or output it answers once. Piped input joins the prompt.

Model
  --provider NAME       anthropic, openai, google, openrouter, ollama, …
  --model ID            the provider's id for the model
  --base-url URL        another address, such as a local server's, which needs no key
  --api API             openai-completions (the default for --base-url), openai-responses,
                        anthropic-messages, google-generative-ai, bedrock-converse-stream
  --context-window N    the model's context size, which decides when to compact
  --max-tokens N        the most tokens in one response
  --thinking LEVEL      ${THINKING_LEVELS.join(", ")}

Conversation
  --system TEXT         the system prompt
  --session FILE        keep the conversation in this file, and resume it
  --tools MODULE        give the model the tools that this module exports; may be repeated

Output
  -p, --print           only the text of the last answer
  --mode json           a line of JSON for each event
  --mode rpc            JSON commands on stdin, responses and events on stdout
  --snapshots           with json or rpc: each event whole, not only its delta
  -h, --help
  -v, --version

The key comes from the provider's variable, such as ANTHROPIC_API_KEY, or for --base-url from RX_ASSISTANT_API_KEY.

Examples
  rx-assistant --provider anthropic --model claude-sonnet-4-5
  git diff | rx-assistant --base-url http://127.0.0.1:8080/v1 -p "Review this"
`;

/** Reads the arguments that follow the command's name. Throws a `UsageError` that names what is wrong. */
export function parseFlags(args: readonly string[]): Flags {
  const { values, positionals } = split(args);
  const mode = oneOf("--mode", values.mode, ["text", "json", "rpc"]) ?? (values.print ? "text" : undefined);
  const prompt = positionals.join(" ").replaceAll(SHIELD, "");
  const baseUrl = values["base-url"];
  if (mode === "rpc" && (prompt || values.print))
    throw new UsageError("--mode rpc takes its prompts as commands on stdin.");
  if (values.snapshots && mode !== "json" && mode !== "rpc")
    throw new UsageError("--snapshots needs --mode json or rpc.");
  if (values.session === "") throw new UsageError("--session needs the name of a file.");
  if (values.session && values["no-session"]) throw new UsageError("Give --session or --no-session, not both.");
  if (baseUrl !== undefined && !(/^https?:\/\//i.test(baseUrl) && URL.canParse(baseUrl))) {
    throw new UsageError("--base-url must be a URL that starts with http:// or https://.");
  }
  return {
    ...values,
    mode,
    prompt,
    baseUrl,
    system: values.system?.replace(SHIELD, ""),
    api: oneOf("--api", values.api, APIS),
    thinking: oneOf("--thinking", values.thinking, THINKING_LEVELS),
    contextWindow: count("--context-window", values["context-window"]),
    maxTokens: count("--max-tokens", values["max-tokens"]),
  };
}

function split(args: readonly string[]) {
  const [text, flag] = [{ type: "string" }, { type: "boolean" }] as const;
  try {
    return parseArgs({
      args: args.map((arg) => (TEXT_WITH_DASH.test(arg) ? SHIELD + arg : arg)),
      allowPositionals: true,
      options: {
        provider: text,
        model: text,
        api: text,
        "base-url": text,
        "context-window": text,
        "max-tokens": text,
        thinking: text,
        system: text,
        session: text,
        // Pi's clients pass this. Here it is the default.
        "no-session": flag,
        tools: { ...text, multiple: true, default: [] as string[] },
        mode: text,
        snapshots: flag,
        print: { ...flag, short: "p" },
        help: { ...flag, short: "h" },
        version: { ...flag, short: "v" },
      },
    });
  } catch (error) {
    // The rest of this message is advice on words that start with a dash.
    throw new UsageError((error as Error).message.replace(/ To specify a positional.*/s, ""));
  }
}

function oneOf<const T extends string>(flag: string, value: string | undefined, choices: readonly T[]): T | undefined {
  if (value === undefined || choices.includes(value as T)) return value as T | undefined;
  throw new UsageError(`${flag} must be one of ${choices.join(", ")}, not "${value}".`);
}

function count(flag: string, value: string | undefined): number | undefined {
  if (value === undefined) return undefined;
  if (!/^[1-9]\d*$/.test(value)) throw new UsageError(`${flag} must be a whole number above 0, not "${value}".`);
  return Number(value);
}
