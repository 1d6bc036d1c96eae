import { retryDelay } from "../../lib/backoff.js";

const busy = { kind: "overloaded", retryable: true };

describe("retryDelay", () => {
  it("doubles up to the longest wait, and stops after the last attempt", () => {
    const policy = { maxAttempts: 4, baseDelayMs: 100, maxDelayMs: 300, jitter: 0 };
    expect([1, 2, 3, 4, 5].map((attempt) => retryDelay(busy, attempt, policy))).toEqual([
      100,
      200,
      300,
      300,
      undefined,
    ]);
  });

  it("stays at no wait however many attempts there are", () => {
    expect(retryDelay(busy, 2000, { maxAttempts: Infinity, baseDelayMs: 0 })).toBe(0);
  });

  it("takes up to a quarter off at random", () => {
    const random = jest.spyOn(Math, "random").mockReturnValueOnce(0).mockReturnValueOnce(1);
    expect([retryDelay(busy, 1, {}), retryDelay(busy, 1, {})]).toEqual([500, 375]);
    random.mockRestore();
  });

  it("waits as long as the provider asks, unless that is too long to do silently", () => {
    expect(retryDelay({ ...busy, retryAfterMs: 9000 }, 1, {})).toBe(9000);
    expect(retryDelay({ ...busy, retryAfterMs: 86_400_000 }, 1, {})).toBeUndefined();
  });

  it("never asks for a wait so long that a timer would fire at once", () => {
    expect(retryDelay({ ...busy, retryAfterMs: 2 ** 31 }, 1, { maxDelayMs: Infinity })).toBeUndefined();
    expect(retryDelay(busy, 40, { maxAttempts: 50, maxDelayMs: Infinity })).toBeLessThan(2 ** 31);
  });

  it("does not retry what cannot succeed", () => {
    expect(retryDelay({ kind: "auth", retryable: false }, 1, {})).toBeUndefined();
  });
});
