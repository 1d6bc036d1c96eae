import { isJsonObject, tryParseJson, type JsonObject } from "../../lib/json.js";

// A block's signature holds what its output item needs in order to be sent back. Text and thinking use Pi's forms.

/** The signature of each text block of a `message` item. */
export function messageSignature({ id, phase }: JsonObject): string | undefined {
  return id || phase ? JSON.stringify({ v: 1, id, phase: phase ?? undefined }) : undefined;
}

/** The signature of a `function_call` item's block. */
export function callSignature({ id, namespace, caller }: JsonObject): string | undefined {
  if (!id && !namespace && !caller) return undefined;
  return JSON.stringify({ id, namespace: namespace ?? undefined, caller: caller ?? undefined });
}

/** The fields in a signature. One that is not JSON is a bare id. */
export function readSignature(signature: string | undefined): JsonObject {
  const fields = signature?.startsWith("{") ? tryParseJson(signature) : { id: signature };
  return isJsonObject(fields) ? fields : {};
}
