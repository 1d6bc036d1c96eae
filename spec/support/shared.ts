import { join } from "node:path";

/** A path in the folder of recordings and the llama.cpp launcher, which is kept outside the repository. */
export const sharedPath = (...parts) => join(process.env.RX_ASSISTANT_SHARED ?? "", ...parts);

/** `describe` for a suite that needs that folder. Without it the suite says so and skips; in CI it fails. */
export function describeWithShared(name, body) {
  if (process.env.RX_ASSISTANT_SHARED) return describe(name, body);
  if (process.env.CI) throw new Error(`"${name}" must run in CI, but RX_ASSISTANT_SHARED is not set.`);
  process.stderr.write(`Skipping "${name}": RX_ASSISTANT_SHARED is not set.\n`);
  it.skip(name, () => {});
}
