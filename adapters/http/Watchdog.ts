import { LONGEST_TIMER_MS } from "../../lib/longestTimer.js";

/** How long a provider may be silent, unless the caller says otherwise. */
export const DEFAULT_IDLE_TIMEOUT_MS: number = 10 * 60 * 1000;

const TICKS = 10;

/**
 * Notices silence, to within a tenth of its limit. It counts ticks rather than reading a clock, so feeding it costs
 * nothing, and a blocked event loop is not taken for a silent server.
 */
export class Watchdog {
  private timer: ReturnType<typeof setInterval> | undefined;
  private quietTicks = 0;

  /** Calls `onSilence` once `limitMs` pass without a `feed`, in place of any earlier watch. 0 never does. */
  watch(limitMs: number, onSilence: () => void): void {
    this.stop();
    this.feed();
    if (!(limitMs > 0)) return;
    const tick = (): void => {
      if (++this.quietTicks > TICKS) onSilence();
    };
    this.timer = setInterval(tick, Math.min(Math.ceil(limitMs / TICKS), LONGEST_TIMER_MS));
  }

  /** Something happened. */
  feed(): void {
    this.quietTicks = 0;
  }

  /** Stops watching. */
  stop(): void {
    clearInterval(this.timer);
  }
}
