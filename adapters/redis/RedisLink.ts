import { defer, firstValueFrom, interval, merge, Observable, timeout } from "rxjs";
import { KEY_NAMES } from "./scripts.js";

/** The part of a `redis` client that the store uses. */
export interface RedisClient {
  sendCommand(args: string[]): Promise<unknown>;
  duplicate(): {
    on(event: "error", listener: () => void): unknown;
    connect(): Promise<unknown>;
    subscribe(channel: string, listener: () => void): Promise<unknown>;
    unsubscribe(channel: string, listener: () => void): Promise<unknown>;
    unref(): void;
    destroy(): void;
    readonly isOpen: boolean;
  };
}

type Listener = ReturnType<RedisClient["duplicate"]>;

const ignore = (): void => undefined;

/** Scripts on the application's client, and notifications on one more connection, however many runs there are. */
export class RedisLink {
  /** How often leases are renewed, and how long a lost notification can delay anything. */
  readonly tickMs: number;
  private listener: Listener | undefined;
  private connected: Promise<unknown> | undefined;

  constructor(
    private readonly client: RedisClient,
    private readonly prefix: string,
    readonly leaseMs: number,
  ) {
    this.tickMs = Math.ceil(leaseMs / 5);
  }

  /** Runs a script on one run's keys. The client would wait for ever for a server that is away, so this does not. */
  run<T>(script: string, runId: string, args: readonly (string | number)[] = []): Promise<T> {
    const keys = KEY_NAMES.map((name) => this.keyOf(runId, name));
    const command = ["EVAL", script, `${keys.length}`, ...keys, ...args.map(String)];
    return firstValueFrom(defer(() => this.client.sendCommand(command) as Promise<T>).pipe(timeout(this.leaseMs)));
  }

  /** Emits whenever a key may have changed, and at each tick. Faults only delay it until the next tick. */
  changesOf(runId: string, name: "log" | "commands"): Observable<unknown> {
    const notices = new Observable<void>((subscriber) => {
      const channel = this.keyOf(runId, name);
      const notify = (): void => subscriber.next();
      const listener = (this.listener ??= this.createListener());
      const subscribed = (this.connected ??= listener.connect()).then(() => listener.subscribe(channel, notify));
      subscribed.then(notify, ignore);
      return () => void subscribed.then(() => listener.unsubscribe(channel, notify)).catch(ignore);
    });
    return merge(notices, interval(this.tickMs));
  }

  close(): void {
    if (this.listener?.isOpen) this.listener.destroy();
  }

  private createListener(): Listener {
    const listener = this.client.duplicate();
    listener.on("error", ignore);
    // An application that closes its own client must be able to exit.
    listener.unref();
    return listener;
  }

  private keyOf(runId: string, name: (typeof KEY_NAMES)[number]): string {
    return `${this.prefix}{${runId}}:${name}`;
  }
}
