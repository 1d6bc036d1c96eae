import { isJsonObject } from "../../lib/json.js";
import type { Citation } from "../../lib/messages.js";
import { labelIn } from "../provider/fields.js";

/** A citation from an annotation of either API, a search result or a bare URL. */
export function toCitation(raw: unknown): Citation {
  if (!isJsonObject(raw)) return { url: labelIn(raw), raw };
  const source = isJsonObject(raw.url_citation) ? raw.url_citation : raw;
  return {
    url: labelIn(source.url),
    title: labelIn(source.title ?? source.filename),
    citedText: labelIn(source.content ?? source.snippet),
    raw,
  };
}
