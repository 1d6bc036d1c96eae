import CRC32 from "crc-32";

const withChecksum = (bytes) => Buffer.concat([bytes, uint32(CRC32.buf(bytes) >>> 0)]);
const uint32 = (value) => Buffer.from(new Uint32Array([value]).buffer).reverse();

/** A prelude with a correct checksum, whatever it claims. */
export const prelude = (length, headersLength) => withChecksum(Buffer.concat([uint32(length), uint32(headersLength)]));

/** A frame whose headers are short ASCII strings, or raw bytes. */
export function frame(headers, payload = "") {
  const encode = ([name, value]) =>
    String.fromCharCode(name.length) + name + String.fromCharCode(7, 0, value.length) + value;
  const head = Buffer.isBuffer(headers) ? headers : Buffer.from(Object.entries(headers).map(encode).join(""));
  const rest = Buffer.concat([head, Buffer.from(payload)]);
  return withChecksum(Buffer.concat([prelude(rest.length + 16, head.length), rest]));
}
