/** The longest wait that a timer can be set for, about 25 days. One that is set for longer fires at once. */
export const LONGEST_TIMER_MS: number = 2 ** 31 - 1;
