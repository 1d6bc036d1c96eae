import { Controller, Delete, Get, Header, Req, RequestMethod, Res, Sse, UnauthorizedException } from "@nestjs/common";
import type { Request, Response } from "express";
import { createRunRegistry, FailureError, toClientMessages, toMessageEvents, type RunHandle } from "rx-assistant";
import type { ConversationView } from "../api.js";
import { Conversations } from "./Conversations.js";

@Controller("api")
export class ChatController {
  private readonly runs = createRunRegistry();

  constructor(private readonly conversations: Conversations) {}

  /** Starts, resumes, stops and approves runs. The registry opens a run only to the `user` who started it. */
  @Sse("runs", { method: RequestMethod.ALL })
  run(@Req() request: Request) {
    const conversation = this.conversations.find(request.cookies.conversation);
    if (!conversation) throw new UnauthorizedException("This conversation has ended.");

    const start = ({ runId }: RunHandle) => {
      const { session } = conversation;
      const prompt: unknown = request.body?.prompt;
      if (typeof prompt !== "string" || !prompt.trim()) throw new FailureError("invalid_request", "Send a prompt.");
      // The registry refuses a prompt for a busy session.
      if (session.state.status === "idle") conversation.run = { runId, messages: session.state.messages };
      return { session, prompt };
    };
    return toMessageEvents(this.runs.handle(request, { user: conversation.id, start }));
  }

  @Get("conversation")
  @Header("cache-control", "no-store")
  open(@Req() request: Request, @Res({ passthrough: true }) response: Response): ConversationView {
    const { id, session, run } = this.conversations.find(request.cookies.conversation) ?? this.conversations.create();
    response.cookie("conversation", id, { httpOnly: true, sameSite: "strict" });
    const running = session.state.status === "idle" ? undefined : run;
    const { provider, id: modelId } = this.conversations.model;
    return {
      model: provider === "loopback" ? "Scripted demo, no model is called" : `${provider}/${modelId}`,
      messages: toClientMessages((running ?? session.state).messages),
      runId: running?.runId,
    };
  }

  @Delete("conversation")
  forget(@Req() request: Request): void {
    this.conversations.delete(request.cookies.conversation);
  }

  onModuleDestroy(): Promise<void> {
    return this.runs.close();
  }
}
