import type { Model } from "../../lib/model.js";

/** How the model behind Converse differs from the others. */
export interface Traits {
  /** The id and name in lower case. An application inference profile's ARN does not say what it runs; `name` can. */
  readonly label: string;
  readonly isClaude: boolean;
  readonly takesCachePoints: boolean;
  readonly cachesForAnHour: boolean;
  readonly takesResultImages: boolean;
  /** It reasons between calls and reads that back. Others refuse reasoning that has no signature. */
  readonly takesUnsignedThinking: boolean;
  /** A tool result may have no `status`, and may not share its turn with anything else. */
  readonly hasPlainResults: boolean;
  readonly needsShortCallIds: boolean;
}

/** What a model's id and name say about it. */
export function traitsOf({ id, name = "" }: Model): Traits {
  const label = `${id} ${name.replace(/[ .]/g, "-")}`.toLowerCase();
  const isClaude = label.includes("claude");
  return {
    label,
    isClaude,
    takesCachePoints: isClaude && !/claude-(v\d|instant|3-(haiku|sonnet|opus|5-sonnet))/.test(label),
    cachesForAnHour: !/claude-(3|(opus|sonnet)-4(-1)?(-\d{8}|-v|\s|$))/.test(label),
    takesResultImages: /claude|nova|llama/.test(label),
    takesUnsignedThinking: /gpt-oss|minimax|kimi-k2/.test(label),
    hasPlainResults: /llama|mistral|palmyra|cohere|jamba/.test(label),
    needsShortCallIds: label.includes("mistral"),
  };
}
