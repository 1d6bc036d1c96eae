import { Writable } from "node:stream";
import { concat, finalize, NEVER, of, range, throwError } from "rxjs";
import { whenDrained, writeAll } from "../../../adapters/terminal/output.js";
import { Reader } from "../../support/Reader.js";

const tick = () => new Promise(setImmediate);
const failingWith = (code) => new Writable({ write: (_, __, done) => done(Object.assign(new Error(code), { code })) });

describe("writeAll", () => {
  it("writes in order, in few writes, and leaves no listener", async () => {
    const reader = new Reader();
    await writeAll(range(0, 5), reader, String);
    expect(reader.chunks).toEqual(["01234"]);
    expect(["error", "drain", "close"].map((name) => reader.listenerCount(name))).toEqual([0, 0, 0]);
  });

  it("formats nothing more while the reader is stalled, and is ready only when the backlog is gone", async () => {
    const reader = new Reader().stall();
    const format = jest.fn(() => "x".repeat(70_000));
    const ready = whenDrained(reader);
    expect(ready()).toBeUndefined();
    const written = writeAll(range(0, 50), reader, format);
    await tick();
    expect(format).toHaveBeenCalledTimes(1);

    const formattedWhenReady = ready().then(() => format.mock.calls.length);
    reader.resume();
    expect(await formattedWhenReady).toBe(50);
    await written;
    expect(reader.text).toHaveLength(50 * 70_000);
  });

  it("unsubscribes quietly when the pipe is closed", async () => {
    const teardown = jest.fn();
    await writeAll(concat(of("a"), NEVER).pipe(finalize(teardown)), failingWith("EPIPE"), String);
    await tick();
    expect(teardown).toHaveBeenCalled();
  });

  it("rejects when the disk is full", async () => {
    await expect(writeAll(of("a"), failingWith("ENOSPC"), String)).rejects.toThrow("ENOSPC");
  });

  it("writes what came before the source failed", async () => {
    const reader = new Reader();
    const source = concat(
      of("a"),
      throwError(() => new Error("broken")),
    );
    await expect(writeAll(source, reader, String)).rejects.toThrow("broken");
    expect(reader.text).toBe("a");
  });
});

describe("whenDrained", () => {
  it("stops waiting when the stream closes", async () => {
    const reader = new Reader().stall();
    reader.write("x".repeat(70_000));
    const ready = whenDrained(reader);
    const waiting = ready();
    expect(waiting).toBeDefined();
    reader.destroy();
    await waiting;
    expect(ready()).toBeUndefined();
  });
});
