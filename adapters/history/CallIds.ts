import type { HistoryRules } from "./HistoryRules.js";

const ALPHABET = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const FNV_OFFSET = 0x811c9dc5;
const FNV_PRIME = 0x01000193;

/**
 * Gives the tool calls of one request distinct ids that its API takes.
 * An id depends only on the calls before it, so a growing history keeps its prompt cache.
 */
export class CallIds {
  private readonly taken = new Set<string>();
  /** How many replacements each id has used, so that one repeated on every turn costs no more than the others. */
  private readonly attempts = new Map<string, number>();

  constructor(private readonly rules: HistoryRules) {}

  /** The id to send for the next call. `isOwn` says that the model being asked made it. */
  claim(original: string, isOwn: boolean): string {
    const bar = original.indexOf("|");
    const wanted = bar < 0 ? original : original.slice(0, bar);
    const isRepeat = this.taken.has(wanted) || this.attempts.has(original);
    const id = !isRepeat && this.rules.callIds.pattern.test(wanted) ? wanted : this.replace(original);
    this.taken.add(id);
    return bar >= 0 && isOwn && this.rules.keepsItemIds && !isRepeat ? id + original.slice(bar) : id;
  }

  private replace(original: string): string {
    let attempt = this.attempts.get(original) ?? 0;
    let id: string;
    do id = digest(`${attempt++}:${original}`, this.rules.callIds.length);
    while (this.taken.has(id));
    this.attempts.set(original, attempt);
    return id;
  }
}

// The platform's digests are asynchronous, and collisions are checked, so a weak hash will do.
function digest(text: string, length: number): string {
  let hash = FNV_OFFSET;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), FNV_PRIME);
  let letters = "";
  while (letters.length < length) {
    hash = Math.imul(hash ^ (hash >>> 15) ^ letters.length, FNV_PRIME);
    letters += ALPHABET[(hash >>> 8) % ALPHABET.length];
  }
  return letters;
}
