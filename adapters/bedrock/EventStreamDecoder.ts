import CRC32 from "crc-32";
import { FailureError } from "../../lib/failure.js";
import type { FrameDecoder } from "../provider/ProviderAdapter.js";

/** A frame's string headers. Bedrock gives no meaning to those of other types. */
type FrameHeaders = ReadonlyMap<string, string>;

/** The frame's length, the headers' length, and the checksum of those two. */
const PRELUDE_BYTES = 12;
const CHECKSUM_BYTES = 4;
const MAX_FRAME_BYTES = 32 * 1024 * 1024;

const BYTES_TYPE = 6;
const STRING_TYPE = 7;
/** The size of a value by type: true, false, byte, short, integer, long, bytes, string, timestamp, UUID. */
const VALUE_BYTES = [0, 0, 1, 2, 4, 8, undefined, undefined, 8, 16];

const utf8 = new TextDecoder();

/** Splits bytes into frames of https://smithy.io/2.0/aws/amazon-eventstream.html, copying each byte at most once. */
export class EventStreamDecoder implements FrameDecoder {
  private readonly prelude = new Uint8Array(PRELUDE_BYTES);
  /** Gathers a frame that spans chunks: first its prelude, then the whole of it. */
  private pending = this.prelude;
  private pendingLength = 0;
  /** Nearly every frame has the headers of the one before, so those are kept. */
  private headerBytes = new Uint8Array(0);
  private headers: FrameHeaders = new Map();

  constructor(private readonly onFrame: (headers: FrameHeaders, payload: string) => void) {}

  push(chunk: Uint8Array): void {
    // A plain view, because Node's Buffer makes slices several times as slowly.
    const bytes = new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.length);
    let offset = 0;
    while (offset < bytes.length) {
      const available = bytes.length - offset;
      if (this.pendingLength === 0 && available >= PRELUDE_BYTES) {
        const length = readPrelude(bytes, offset);
        if (length <= available) {
          this.readFrame(bytes, offset, (offset += length));
          continue;
        }
      }
      offset += this.gather(bytes.subarray(offset, offset + this.pending.length - this.pendingLength));
    }
  }

  end(): void {
    if (this.pendingLength > 0) throw new FailureError("network", "The stream ended early, in the middle of a frame.");
  }

  private gather(bytes: Uint8Array): number {
    const { pending, prelude } = this;
    pending.set(bytes, this.pendingLength);
    this.pendingLength += bytes.length;
    if (this.pendingLength < pending.length) return bytes.length;
    if (pending === prelude) {
      this.pending = new Uint8Array(readPrelude(prelude, 0));
      this.pending.set(prelude);
    } else {
      this.pending = prelude;
      this.pendingLength = 0;
      this.readFrame(pending, 0, pending.length);
    }
    return bytes.length;
  }

  private readFrame(bytes: Uint8Array, start: number, end: number): void {
    const headersStart = start + PRELUDE_BYTES;
    const payloadStart = headersStart + int32At(bytes, start + 4);
    const payloadEnd = end - CHECKSUM_BYTES;
    if (!checksumHolds(bytes, start, payloadEnd)) throw corrupt("its checksum is wrong");
    if (!sameBytes(this.headerBytes, bytes, headersStart, payloadStart)) {
      this.headerBytes = bytes.slice(headersStart, payloadStart);
      this.headers = readHeaders(this.headerBytes);
    }
    this.onFrame(this.headers, utf8.decode(bytes.subarray(payloadStart, payloadEnd)));
  }
}

/** Checks a prelude and gives the length of its frame. */
function readPrelude(bytes: Uint8Array, start: number): number {
  if (!checksumHolds(bytes, start, start + 8)) throw corrupt("the checksum of its prelude is wrong");
  const length = int32At(bytes, start) >>> 0;
  if (length > MAX_FRAME_BYTES) {
    throw new FailureError("protocol", `A frame is too large: ${length} bytes, over the limit of 32 MiB.`);
  }
  const headersLength = int32At(bytes, start + 4) >>> 0;
  if (PRELUDE_BYTES + headersLength + CHECKSUM_BYTES > length) throw corrupt("it is shorter than its headers");
  return length;
}

function readHeaders(bytes: Uint8Array): FrameHeaders {
  const headers = new Map<string, string>();
  let offset = 0;
  const take = (length: number): Uint8Array => {
    if (offset + length > bytes.length) throw corrupt("a header is cut short");
    return bytes.subarray(offset, (offset += length));
  };
  const takeByte = (): number => take(1)[0]!;
  while (offset < bytes.length) {
    const name = take(takeByte());
    const type = takeByte();
    const length = type === STRING_TYPE || type === BYTES_TYPE ? takeByte() * 256 + takeByte() : VALUE_BYTES[type];
    if (length === undefined) throw corrupt(`a header has the unknown type ${type}`);
    const value = take(length);
    if (type === STRING_TYPE) headers.set(utf8.decode(name), utf8.decode(value));
  }
  return headers;
}

/** Whether the four bytes at `end` are the CRC-32 of those from `start` up to them. */
function checksumHolds(bytes: Uint8Array, start: number, end: number): boolean {
  return CRC32.buf(bytes.subarray(start, end)) === int32At(bytes, end);
}

function sameBytes(known: Uint8Array, bytes: Uint8Array, start: number, end: number): boolean {
  if (known.length !== end - start) return false;
  for (let index = 0; index < known.length; index++) if (known[index] !== bytes[start + index]) return false;
  return true;
}

function int32At(bytes: Uint8Array, offset: number): number {
  return (bytes[offset]! << 24) | (bytes[offset + 1]! << 16) | (bytes[offset + 2]! << 8) | bytes[offset + 3]!;
}

function corrupt(why: string): FailureError {
  return new FailureError("protocol", `The provider sent a corrupt event stream frame: ${why}.`);
}
