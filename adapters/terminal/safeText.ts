// Controls other than tab and line feed, line separators, and the characters that reorder what follows them.
const UNSAFE = /\r\n|[^\P{Cc}\t\n]|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const CONTROL_PICTURES = 0x2400;

/**
 * Makes text harmless to print. Each character that a terminal would obey becomes a visible sign: ESC is `␛`.
 * Since no sequence is parsed, it does not matter where a stream of text is split.
 */
export function safeText(text: string): string {
  return text.toWellFormed().replace(UNSAFE, signFor);
}

function signFor(unsafe: string): string {
  if (unsafe === "\r\n") return "\n";
  const code = unsafe.charCodeAt(0);
  if (code < 0x20) return String.fromCharCode(CONTROL_PICTURES + code);
  return `<U+${code.toString(16).toUpperCase().padStart(4, "0")}>`;
}

/** `safeText` for text that comes in pieces, which may split a surrogate pair or a CRLF. */
export class SafeTextStream {
  private held = "";

  /** Gives the safe form of all that is complete. */
  push(piece: string): string {
    const text = this.held + piece;
    this.held = /[\r\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
    return safeText(this.held ? text.slice(0, -1) : text);
  }

  /** Gives the rest. */
  end(): string {
    const rest = safeText(this.held);
    this.held = "";
    return rest;
  }
}
