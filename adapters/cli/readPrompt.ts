import type { Keyboard } from "../terminal/chatInTerminal.js";
import { UsageError } from "./errors.js";

const MAX_INPUT_MIB = 32;

/** The prompt for one answer: piped input, then the words on the command line. */
export async function readPrompt(words: string, input: Keyboard): Promise<string> {
  const piped = input.isTTY ? "" : decode(await readAll(input));
  const parts = [piped, words].filter((part) => part.trim());
  if (parts.length === 0) throw new UsageError("There is no prompt: give it as an argument, or pipe it in.");
  return parts.join(piped.endsWith("\n") ? "\n" : "\n\n");
}

async function readAll(input: Keyboard): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of input) {
    size += chunk.length;
    if (size > MAX_INPUT_MIB * 2 ** 20)
      throw new Error(`The piped input is larger than the limit of ${MAX_INPUT_MIB} MiB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function decode(bytes: Buffer): string {
  // Windows tools often write UTF-16, which its BOM gives away.
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  try {
    // In stream mode, a last character that `head -c` cut in half is dropped, and is no error.
    return new TextDecoder(encoding, { fatal: true }).decode(bytes, { stream: true });
  } catch {
    throw new Error(`The piped input is not ${encoding.toUpperCase()} text.`);
  }
}
