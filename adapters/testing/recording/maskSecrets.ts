import type { WireRecord } from "../../wire/records.js";

/** Keys of Anthropic, OpenAI and their look-alikes, Groq, xAI, Google, AWS and GitHub; bearer tokens; JWTs. */
const KNOWN_KEYS =
  /(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:(?:sk-|gsk_|xai-|AIza|ABSK|gh[pousr]_|github_pat_)[\w-]{20,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{10,}\.[\w.-]{10,})|(?<=Bearer )[\w.~+/=-]{16,}/g;
const SECRET_FIELD =
  /(?:api.?key|access.?key|authorization|cookie|password|secret|(?:access|auth|refresh|session).?token)$/i;
const SECRET_VARIABLE = /(?:^|_)(?:KEY|TOKEN|SECRET|PASSWORD)$|BEARER_TOKEN/;
/** A shorter value, such as a local server's placeholder, is also part of ordinary words. */
const DISTINCTIVE_LENGTH = 8;

type Mask = (text: string) => string;

/** Writes records as JSON, with a `*` for each character of a secret, even of one that is split between deltas. */
export function stringifyMasked(records: readonly WireRecord[], given: readonly (string | undefined)[]): string[] {
  const found = new Set<unknown>(environmentSecrets());
  const copies = records.map((record) =>
    JSON.parse(JSON.stringify(record), (field, value: unknown) => {
      if (SECRET_FIELD.test(field)) found.add(value);
      return value;
    }),
  );
  const distinctive = [...found].filter((value) => typeof value === "string" && value.length >= DISTINCTIVE_LENGTH);
  const mask = maskOf([...given, ...(distinctive as string[])]);
  maskDeltas(copies, mask);
  return copies.map((copy) => JSON.stringify(copy, (_, value) => (typeof value === "string" ? mask(value) : value)));
}

function environmentSecrets(): unknown[] {
  const variables = Object.entries(globalThis.process?.env ?? {});
  return variables.filter(([name]) => SECRET_VARIABLE.test(name)).map(([, value]) => value);
}

// Lengths are kept, so that masked deltas still add up to the masked text.
function maskOf(secrets: readonly (string | undefined)[]): Mask {
  const forms = secrets.flatMap((secret) => (secret ? [secret, JSON.stringify(secret).slice(1, -1)] : []));
  const literals = forms.sort((a, b) => b.length - a.length).map((form) => form.replace(/[^\w\s]/g, "\\$&"));
  const listed = new RegExp(literals.join("|") || "(?!)", "g");
  const stars = (secret: string) => "*".repeat(secret.length);
  return (text) => text.replace(KNOWN_KEYS, stars).replace(listed, stars);
}

interface Delta {
  readonly type: string;
  readonly contentIndex?: number;
  readonly id?: string;
  readonly assistantMessageEvent?: Delta;
  delta?: string;
}

function maskDeltas(records: readonly Delta[], mask: Mask): void {
  const blocks = new Map<string, Delta[]>();
  let response = 0;
  for (const record of records) {
    if (record.type === "start" || record.type === "message_start") response++;
    const inner = record.assistantMessageEvent ?? record;
    if (inner.delta === undefined) continue;
    const key = inner.contentIndex === undefined ? `bash ${inner.id}` : `${response} ${inner.contentIndex}`;
    if (blocks.has(key)) blocks.get(key)!.push(inner);
    else blocks.set(key, [inner]);
  }
  for (const deltas of blocks.values()) {
    const masked = mask(deltas.map(({ delta }) => delta).join(""));
    let from = 0;
    for (const record of deltas) record.delta = masked.slice(from, (from += record.delta!.length));
  }
}
