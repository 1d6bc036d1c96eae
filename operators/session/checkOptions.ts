import { signalMistake } from "../../lib/abort.js";
import type { Model } from "../../lib/model.js";
import type { SessionOptions } from "./options.js";

/** Throws for the mistakes that would spoil a whole session. Those of a run are told by its response. */
export function checkOptions(options: SessionOptions): void {
  checkModel("createSession", options?.model);
  const { store, extensions = [], signal, messages } = options as SessionOptions & { messages?: readonly unknown[] };
  const mistake = signalMistake(signal);
  if (mistake) throw new TypeError(mistake.message);
  if (store !== undefined && !(store?.header && store.entries && typeof store.append === "function")) {
    throw new TypeError("store must have a header, entries and append. For a file, pass fileStore(path).");
  }
  if (!Array.isArray(extensions) || !extensions.every((extension) => typeof extension === "function")) {
    throw new TypeError("extensions must be an array of functions.");
  }
  // A context may have been spread into the options, and its history must not be dropped in silence.
  if (messages?.length) throw new TypeError("A session takes no messages. Its history comes from its store.");
}

/** Throws unless `model` is a model, rather than nothing or a model's name. */
export function checkModel(caller: string, model: Model | undefined): void {
  if (typeof model !== "object" || !model) {
    throw new TypeError(`${caller} needs a model: { id, api, provider, baseUrl }, or one from getModel.`);
  }
}
