import type { WhenReady } from "../../lib/request.js";

/** A `WhenReady` that its owner opens and closes. */
export class Gate {
  private waiting: Promise<void> | undefined;
  private release: (() => void) | undefined;

  readonly whenReady: WhenReady = () => this.waiting;

  close(): void {
    this.waiting ??= new Promise((resolve) => (this.release = resolve));
  }

  open(): void {
    this.waiting = undefined;
    this.release?.();
  }
}
