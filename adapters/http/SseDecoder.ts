import { createParser, type EventSourceMessage, type EventSourceParser } from "eventsource-parser";
import { FailureError } from "../../lib/failure.js";

const LONG_CHUNK = 4096;
const MAX_STRAY_LENGTH = 64 * 1024;

/** Turns the bytes of a `text/event-stream` into events, as soon as each is whole. */
export class SseDecoder {
  /** The lines that are not SSE. Gemini reports a failure in mid-stream as bare JSON. */
  strayText = "";

  private readonly text = new TextDecoder();
  private readonly parser: EventSourceParser;
  private endedInCr = false;

  /** `push` throws a `FailureError` for an event of more than `maxEventLength` characters. */
  constructor(onEvent: (event: EventSourceMessage) => void, maxEventLength?: number) {
    this.parser = createParser({
      onEvent,
      maxBufferSize: maxEventLength,
      onError: ({ type, line }) => {
        if (type === "unknown-field" && this.strayText.length < MAX_STRAY_LENGTH) this.strayText += line;
        if (type !== "max-buffer-size-exceeded") return;
        throw new FailureError("protocol", `An event is too large: over ${maxEventLength} characters.`);
      },
    });
  }

  /** Reads more of the body. */
  push(chunk: Uint8Array): void {
    let text = this.text.decode(chunk, { stream: true });
    if (text === "") return;
    // The parser holds a last CR in case LF follows, which would leave each event of a CR stream waiting for the next.
    if (this.endedInCr && text[0] === "\n") text = text.slice(1);
    this.endedInCr = text[text.length - 1] === "\r";
    if (this.endedInCr) text += "\n";
    // The parser copies whatever it is fed onto an unfinished line, so a long chunk finishes that line first.
    const cut = text.length > LONG_CHUNK ? text.indexOf("\n") + 1 : 0;
    if (cut > 0) this.parser.feed(text.slice(0, cut));
    this.parser.feed(text.slice(cut));
  }

  /** Gives a last event that lacks its blank line. It may have been cut short. */
  end(): void {
    this.parser.feed("\n\n");
  }
}
