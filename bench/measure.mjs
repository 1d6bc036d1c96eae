/** The middle value. */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The CPU time of this process, user and system and on all threads, since it started. */
export function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/**
 * The median CPU time of `run`, once it has warmed up. Slow work is run fewer times.
 * `check` is given the result of each run, outside the measured time.
 */
export async function medianCpuMs(run, check) {
  await sample(run, check, 1, 5);
  return median(await sample(run, check, 3, 15));
}

async function sample(run, check, least, most) {
  const started = performance.now();
  const samples = [];
  while (samples.length < least || (samples.length < most && performance.now() - started < 2000)) {
    const before = cpuMs();
    const result = await run();
    samples.push(cpuMs() - before);
    check?.(result);
  }
  return samples;
}

/** Whether the command line asks for a row: it names none, or gives a part of this name. */
export const isWanted = (name) =>
  process.argv.length === 2 || process.argv.slice(2).some((part) => name.includes(part));

/** Prints one row of a Markdown table. */
export const printRow = (...cells) => console.log(`| ${cells.join(" | ")} |`);

/** Prints the head of a Markdown table. */
export function printHead(...names) {
  console.log();
  printRow(...names);
  printRow(...names.map(() => "---"));
}

/** A number to three significant digits. */
export const rounded = (value) => Number(value.toPrecision(3)).toLocaleString("en");
