import { tryParseJson } from "../../lib/json.js";
import { commonLayout, EventTemplate } from "./EventTemplate.js";

/** Making a template costs about as much as parsing this many events, so a shorter response never makes one. */
const PARSES_PER_TEMPLATE = 512;
const SAMPLES = 8;
/** A longer event gains little, and could exhaust the stack of a regular expression. */
const MAX_TEMPLATE_LENGTH = 1024;

/** Parses the events of one response. Most repeat the layout of the last, and are read by a template for it. */
export class EventParser {
  private template: EventTemplate | undefined;
  private layout: unknown;
  private parses = 0;

  /** What `JSON.parse` gives, or `undefined` for text that is not JSON. Events may share their unchanging parts. */
  parse(text: string): unknown {
    if (text.length > MAX_TEMPLATE_LENGTH) return tryParseJson(text);
    const known = this.template?.read(text);
    if (known !== undefined) return known;
    const event = tryParseJson(text);
    if (++this.parses > PARSES_PER_TEMPLATE - SAMPLES) this.learn(event, text);
    return event;
  }

  private learn(event: unknown, text: string): void {
    this.layout = commonLayout(this.layout, event) ?? commonLayout(event, event);
    if (this.parses < PARSES_PER_TEMPLATE) return;
    this.parses = 0;
    if (typeof this.layout !== "object" || this.layout === null) return;
    this.template = new EventTemplate(this.layout, /^\{"\w+": /.test(text) ? " " : "");
  }
}
