import { addAbortSignal } from "node:stream";
import { UsageError } from "./errors.js";
import type { Host } from "./Host.js";

const MAX_INPUT_MIB = 32;
const HINT_AFTER_MS = 5000;

/** The prompt for one answer: piped input, then the words on the command line. */
export async function readPrompt(words: string, host: Host): Promise<string> {
  const piped = host.stdin.isTTY ? "" : decode(await readAll(host));
  const parts = [piped, words].filter((part) => part.trim());
  if (parts.length === 0) throw new UsageError("There is no prompt: give it as an argument, or pipe it in.");
  return parts.join(piped.endsWith("\n") ? "\n" : "\n\n");
}

async function readAll({ stdin, stderr, signal }: Host): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  // A parent that leaves stdin open by mistake looks just like a slow program, whose text must not be lost.
  const hint = setTimeout(() => stderr.write("rx-assistant: Waiting for stdin to end.\n"), HINT_AFTER_MS).unref();
  for await (const chunk of addAbortSignal(signal, stdin)) {
    clearTimeout(hint);
    size += chunk.length;
    if (size > MAX_INPUT_MIB * 2 ** 20)
      throw new Error(`The piped input is larger than the limit of ${MAX_INPUT_MIB} MiB.`);
    chunks.push(chunk);
  }
  clearTimeout(hint);
  return Buffer.concat(chunks);
}

function decode(bytes: Buffer): string {
  // Windows tools often write UTF-16, which its BOM gives away.
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  try {
    // In stream mode, a last character that `head -c` cut in half is dropped, and is no error.
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes, { stream: true });
    // Binary data and UTF-16 with no BOM can be valid UTF-8, but they are full of NULs.
    if (!text.includes("\0")) return text;
  } catch {
    // Told below.
  }
  throw new Error(`The piped input is not ${encoding.toUpperCase()} text. It is binary, or in another encoding.`);
}
