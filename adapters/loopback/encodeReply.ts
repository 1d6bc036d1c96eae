import type { FailureError } from "../../lib/failure.js";
import type { KnownApi } from "../../lib/model.js";
import type { ReplyPlan } from "../testing/planReply.js";
import { replySteps } from "../testing/replySteps.js";
import { anthropicFormat } from "./formats/anthropic.js";
import { bedrockFormat } from "./formats/bedrock.js";
import { completionsFormat } from "./formats/completions.js";
import { googleFormat } from "./formats/google.js";
import { responsesFormat } from "./formats/responses.js";
import type { ReplyEncoder, WireEvent, WireFormat } from "./formats/WireFormat.js";

/** The server's side of each API. */
export const FORMATS: Readonly<Record<KnownApi, WireFormat>> = {
  "anthropic-messages": anthropicFormat,
  "openai-responses": responsesFormat,
  "openai-completions": completionsFormat,
  "google-generative-ai": googleFormat,
  "bedrock-converse-stream": bedrockFormat,
};

const CORRUPT_EVENT = '{"type":"content_block_delta","index":';

/** The events that a vendor would send for a reply, made one at a time. */
export function* encodeReply(api: KnownApi, plan: ReplyPlan, modelId: string, serial: number): Generator<WireEvent> {
  const encoder = FORMATS[api].createEncoder({ serial, modelId, usage: plan.usage });
  for (const step of replySteps(plan)) {
    if (step.type === "delta") yield* encoder.delta(step.block, step.delta);
    else if (step.type === "start") yield* encoder.start();
    else if (step.type === "done") yield* encoder.finish(step.reason);
    else if (step.type === "fail") yield* encodeFailure(encoder, step.error);
    else yield* encoder[step.type](step.block);
  }
}

function encodeFailure(encoder: ReplyEncoder, error: FailureError): WireEvent[] {
  const { kind } = error.failure;
  if (kind === "network") return [];
  if (kind === "protocol") return [CORRUPT_EVENT];
  return kind === "content_filter" ? encoder.finish("filtered") : encoder.fail(error);
}
