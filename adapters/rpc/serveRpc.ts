import { isUtf8 } from "node:buffer";
import type { Readable, Writable } from "node:stream";
import { lastValueFrom, merge, Subject } from "rxjs";
import { describeError } from "../../lib/failure.js";
import { whenDrained, writeAll } from "../terminal/output.js";
import { jsonLine } from "./jsonLine.js";
import { readLines, TOO_LONG } from "./readLines.js";
import type { RpcResponse } from "./records.js";
import { failed, type RpcHandler } from "./RpcHandler.js";

/** Options for `serveRpc`. */
export interface ServeRpcOptions {
  /** `process.stdin` by default. It is destroyed when serving ends. */
  readonly input?: Readable;
  /** `process.stdout` by default. */
  readonly output?: Writable;
}

const MAX_LINE_MIB = 64;
/** A client that has stopped reading can still send `abort`, but cannot pile up responses without end. */
const MAX_COMMANDS_WHILE_FULL = 1000;

/**
 * Serves commands as lines of JSON. When the input ends, it lets the work in progress finish. When the reader leaves,
 * or the session is closed, it stops at once. Either way it closes the session, and resolves when all is written.
 *
 * @example
 * await serveRpc(new RpcHandler(createSession({ model, whenReady: whenDrained(process.stdout) })));
 */
export async function serveRpc(handler: RpcHandler, options: ServeRpcOptions = {}): Promise<void> {
  const { input = process.stdin, output = process.stdout } = options;
  const responses$ = new Subject<RpcResponse>();
  const respond = (response: RpcResponse): void => responses$.next(response);

  const serveLine = (bytes: Buffer | typeof TOO_LONG): void => {
    if (bytes === TOO_LONG)
      return respond(failed("parse", `The line is longer than the limit of ${MAX_LINE_MIB} MiB.`));
    if (!isUtf8(bytes)) return respond(failed("parse", "The line is not UTF-8."));
    // `trim` also takes off a byte order mark.
    const line = bytes.toString().trim();
    if (!line) return;
    try {
      void handler.handle(JSON.parse(line), respond);
    } catch (error) {
      respond(failed("parse", `The line is not JSON: ${describeError(error)}`));
    }
  };
  const serveInput = async (): Promise<void> => {
    const whenReady = whenDrained(output);
    let sinceFull = 0;
    for await (const line of readLines(input, MAX_LINE_MIB * 2 ** 20)) {
      serveLine(line);
      sinceFull = output.writableNeedDrain ? sinceFull + 1 : 0;
      if (sinceFull > MAX_COMMANDS_WHILE_FULL) await whenReady();
    }
    await handler.finish();
  };

  const written = writeAll(merge(handler.records$, responses$), output, jsonLine);
  const closed = lastValueFrom(handler.records$, { defaultValue: undefined });
  try {
    await Promise.race([serveInput(), written, closed]);
  } finally {
    input.destroy();
    await handler.close().finally(() => {
      responses$.complete();
      return written;
    });
  }
}
