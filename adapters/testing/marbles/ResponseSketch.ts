import { abortedError, FailureError } from "../../../lib/failure.js";
import type { AssistantMessageEvent } from "../../../lib/events.js";
import { MessageBuilder } from "../../../lib/MessageBuilder.js";
import { applyStep, fixIdentity } from "../applyStep.js";
import { FAUX_MODEL } from "../createFaux.js";
import type { PlannedBlock, ReplyPlan } from "../planReply.js";
import type { ReplyStep } from "../replySteps.js";
import type { ScriptedBlock } from "../script.js";

/** The marbles that open, extend and close each type of block. */
const BLOCK_SYMBOLS = { text: "[w]", thinking: "{h}", toolCall: "<j>" } as const;
const WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

type BlockType = keyof typeof BLOCK_SYMBOLS;

/** The type of block that a marble is about, if any. */
export function blockTypeOf(symbol: string): BlockType | undefined {
  return (Object.keys(BLOCK_SYMBOLS) as BlockType[]).find((type) => BLOCK_SYMBOLS[type].includes(symbol));
}

/** Makes the events of one response from its marbles, through the real builder. */
export class ResponseSketch {
  private readonly builder = new MessageBuilder(FAUX_MODEL, (event) => (this.latest = event));
  private readonly unused: PlannedBlock[];
  private readonly open: { readonly block: PlannedBlock; readonly deltas: Iterator<string, undefined> }[] = [];
  private latest!: AssistantMessageEvent;

  /** `plan` gives the content. `invent` plans a block for which it has none. */
  constructor(
    private readonly plan: ReplyPlan,
    private readonly invent: (block: ScriptedBlock) => PlannedBlock,
    responseId: string,
  ) {
    this.unused = [...plan.blocks];
    fixIdentity(this.builder, responseId);
  }

  /** The event for the marble at `position`. What the diagram leaves out before it is assumed. */
  eventAt(symbols: string, position: number): AssistantMessageEvent {
    const symbol = symbols[position]!;
    const { builder, plan } = this;
    if (builder.ended) throw new Error("the response has already ended");
    if (symbol === "s" && builder.started) throw new Error("the response has already started");
    if (symbol === "b") builder.fail(abortedError());
    else if (symbol === "e") builder.fail(plan.ending instanceof FailureError ? plan.ending : defaultFailure());
    else if (!builder.started) this.apply({ type: "start" });

    const type = blockTypeOf(symbol);
    if (type) this.applyBlockSymbol(type, symbols, position);
    else if (symbol === "d") this.apply({ type: "done", reason: plan.ending === "length" ? "length" : "stop" });
    return this.latest;
  }

  // A delta or an end belongs to the newest open block of its type.
  private applyBlockSymbol(type: BlockType, symbols: string, position: number): void {
    const [opens, extend, closes] = BLOCK_SYMBOLS[type];
    const symbol = symbols[position];
    const newest = () => this.open.findLast(({ block }) => block.content.type === type);
    if (symbol === opens || !newest()) {
      this.openBlock(type, countDeltas(symbols, symbol === opens ? position + 1 : position, BLOCK_SYMBOLS[type]));
    }
    const entry = newest()!;
    if (symbol === extend) this.apply({ type: "delta", block: entry.block, delta: entry.deltas.next().value! });
    if (symbol === closes)
      this.apply({ type: "close", block: this.open.splice(this.open.indexOf(entry), 1)[0]!.block });
  }

  private openBlock(type: BlockType, deltaCount: number): void {
    const place = this.unused.findIndex(({ content }) => content.type === type);
    const planned = place === -1 ? this.invent(sampleBlock(type, deltaCount)) : this.unused.splice(place, 1)[0]!;
    const block = { ...planned, index: this.builder.blockCount };
    this.open.push({ block, deltas: cutInto(deltaCount, block).values() });
    this.apply({ type: "open", block });
  }

  private apply(step: ReplyStep): void {
    applyStep(this.builder, step, this.plan.usage);
  }
}

function defaultFailure(): FailureError {
  return new FailureError("server", "Internal server error.");
}

function countDeltas(symbols: string, from: number, [opens, extend, closes]: string): number {
  let count = 0;
  for (let position = from, depth = 0; depth >= 0 && position < symbols.length; position++) {
    const symbol = symbols[position]!;
    if ("dmeb".includes(symbol)) break;
    if (symbol === extend && depth === 0) count++;
    else if (symbol === opens) depth++;
    else if (symbol === closes) depth--;
  }
  return count;
}

function sampleBlock(type: BlockType, deltaCount: number): ScriptedBlock {
  const deltas = Array.from({ length: deltaCount }, (_, index) => `${index ? " " : ""}${WORDS[index % WORDS.length]}`);
  if (type === "text") return { type, text: "", deltas };
  if (type === "thinking") return { type, thinking: "", deltas };
  const json = deltas.map(
    (word, index) => `${index ? "" : '{"query":"'}${word}${index === deltaCount - 1 ? '"}' : ""}`,
  );
  return { type, name: "search", deltas: json };
}

function cutInto(count: number, { text, deltas, content }: PlannedBlock): readonly string[] {
  const characters = Array.from(content.type === "toolCall" && count === 0 && text === "{}" ? "" : text);
  const edge = (index: number) => Math.ceil((index * characters.length) / count);
  const pieces = deltas ?? Array.from({ length: count }, (_, i) => characters.slice(edge(i), edge(i + 1)).join(""));
  if (pieces.length !== count || pieces.includes("") || (count === 0 && characters.length > 0)) {
    throw new Error(`its block is drawn with ${count} deltas, which ${JSON.stringify(deltas ?? text)} does not fit`);
  }
  return pieces;
}
