import { randomUUID } from "node:crypto";
import { Subject, type Observable } from "rxjs";
import type { ToolUpdateEvent } from "../../lib/agentEvents.js";
import { describeError } from "../../lib/failure.js";
import { isJsonObject } from "../../lib/json.js";
import type { Model } from "../../lib/model.js";
import type { AgentSessionEvent } from "../../lib/sessionEvents.js";
import { isPromiseLike } from "../../lib/whenReady.js";
import type { Session } from "../../operators/session/Session.js";
import { publicModel, SESSION_COMMANDS } from "./commands.js";
import { denyApprovals } from "./denyApprovals.js";
import type { ApprovalRecord, RpcRecord, RpcResponse } from "./records.js";
import { RpcCommand } from "./RpcCommand.js";
import { toRecords } from "./toRecords.js";

/** Options for an `RpcHandler`. */
export interface RpcOptions {
  /** Makes the session for `new_session`, which fails without this. */
  readonly newSession?: (previous: Session) => Session | PromiseLike<Session>;
  /** Finds the model for `set_model`, which fails without this. `getModel` fits. */
  readonly findModel?: (provider: string, id: string) => Model | PromiseLike<Model>;
  /** Gives each event whole, as Pi 0.83 does. */
  readonly snapshots?: boolean;
}

type Respond = (response: RpcResponse) => void;
type Start = () => Promise<unknown>;

/** The commands that later ones wait for, since they change what those mean. */
const EXCLUSIVE: readonly unknown[] = ["new_session", "set_model"];

/**
 * Pi's RPC protocol for one session, on any transport. `serveRpc` puts it on a pair of streams.
 *
 * @example
 * const rpc = new RpcHandler(session, { findModel: getModel });
 * rpc.records$.subscribe(send);
 * socket.on("message", (text) => rpc.handle(JSON.parse(text), send));
 */
export class RpcHandler {
  /** Events and requests for approval, live. It carries on through `new_session`, and ends when the session closes. */
  readonly records$: Observable<RpcRecord>;
  private readonly events$ = new Subject<AgentSessionEvent | ApprovalRecord>();
  /** The id of the open request for each waiting call. A model may reuse a call's id, so a late answer cannot use that. */
  private readonly requests = new Map<string, string>();
  private readonly inProgress = new Set<Promise<unknown>>();
  private turn: Promise<void> = Promise.resolve();
  private current: Session;

  constructor(
    session: Session,
    private readonly options: RpcOptions = {},
  ) {
    // `toRecords` passes on what is not a block event, requests for approval included.
    const events$ = this.events$ as Observable<AgentSessionEvent>;
    this.records$ = events$.pipe(toRecords(options.snapshots));
    this.current = session;
    this.follow(session);
  }

  /** The session that commands go to. `new_session` closes it and makes another. */
  get session(): Session {
    return this.current;
  }

  /**
   * Carries out one command, which may be any value. `respond` is called once, and for a prompt before the events of
   * its run; an `extension_ui_response` gets no response. Resolves when the command is done.
   */
  handle(command: unknown, respond: Respond): Promise<void> {
    const done = this.turn.then(() => this.answer(command, respond));
    if (isJsonObject(command) && EXCLUSIVE.includes(command.type)) this.turn = done.catch(() => {});
    this.track(done);
    return done;
  }

  /** For when the client has no more to say: resolves once its commands and runs are done. Approvals are denied. */
  async finish(): Promise<void> {
    await this.turn;
    const denials = denyApprovals(this.current);
    await this.whenIdle();
    denials.unsubscribe();
  }

  /** Closes the session, and resolves once each command has had its response. */
  async close(): Promise<void> {
    await this.turn;
    await this.current.close().finally(() => this.whenIdle());
  }

  private track(work: Promise<unknown>): void {
    const forget = (): boolean => this.inProgress.delete(work);
    this.inProgress.add(work);
    work.then(forget, forget);
  }

  private async whenIdle(): Promise<void> {
    while (this.inProgress.size > 0) await Promise.allSettled(this.inProgress);
  }

  private async answer(value: unknown, respond: Respond): Promise<void> {
    const fields = isJsonObject(value) ? value : {};
    const command = new RpcCommand(fields);
    const { type } = fields;
    if (typeof type !== "string")
      return respond(failed("parse", `A command is an object with a string "type".`, command.id));
    if (type === "extension_ui_response")
      return this.decide(command.id, fields.confirmed === true && !fields.cancelled);

    let data: unknown;
    let start: Start | undefined;
    try {
      if (this.current.closed) throw new Error("The session is closed.");
      if (type === "prompt" || type === "steer" || type === "follow_up") [data, start] = this.accept(type, command);
      else data = this.run(type, command);
      if (isPromiseLike(data)) data = await data;
    } catch (error) {
      return respond(failed(type, describeError(error), command.id));
    }
    respond({ id: command.id, type: "response", command: type, success: true, data });
    if (start) this.track(start());
  }

  private accept(type: "prompt" | "steer" | "follow_up", command: RpcCommand): [data: object, start: Start] {
    const session = this.current;
    const images = command.images();
    const message = images.length > 0 ? (command.optionalText("message") ?? "") : command.text("message");
    const isBusy = session.state.status !== "idle";
    let streamingBehavior: "steer" | "followUp" = type === "steer" ? "steer" : "followUp";
    if (type === "prompt" && command.has("streamingBehavior")) {
      streamingBehavior = command.oneOf("streamingBehavior", ["steer", "followUp"]);
    } else if (type === "prompt" && isBusy) {
      throw new Error(`A run is in progress. Set "streamingBehavior" to steer or followUp to queue the message.`);
    }
    return [
      { disposition: isBusy ? "queued" : "started" },
      () => session.prompt(message, { images, streamingBehavior }),
    ];
  }

  private run(type: string, command: RpcCommand): unknown {
    if (type === "new_session") return this.newSession();
    if (type === "set_model") return this.setModel(command.text("provider"), command.text("modelId"));
    if (!Object.hasOwn(SESSION_COMMANDS, type)) throw new Error(`Unknown command: ${type}`);
    return SESSION_COMMANDS[type]!(this.current, command);
  }

  private async setModel(provider: string, id: string): Promise<object> {
    if (!this.options.findModel) throw new Error("This server cannot change its model.");
    this.current.setModel(await this.options.findModel(provider, id));
    return publicModel(this.current);
  }

  private async newSession(): Promise<object> {
    if (!this.options.newSession) throw new Error("This server cannot start another session.");
    const previous = this.current;
    // Made first, so that a failure changes nothing.
    const next = await this.options.newSession(previous);
    next.configure(previous.settings);
    this.current = next;
    this.follow(next);
    await previous.close();
    return { cancelled: false };
  }

  private follow(session: Session): void {
    session.events$.subscribe({
      next: (event) => {
        this.events$.next(event);
        if (event.type === "tool_execution_update" && event.approval === "pending") this.ask(event);
        else if (event.type === "tool_execution_end") this.requests.delete(event.toolCallId);
      },
      complete: () => {
        if (session === this.current) this.events$.complete();
      },
    });
  }

  private ask({ toolCallId, toolName, args }: ToolUpdateEvent): void {
    const id = randomUUID();
    this.requests.set(toolCallId, id);
    const [title, message] = [`Run ${toolName}?`, JSON.stringify(args, null, 2)];
    this.events$.next({ type: "extension_ui_request", id, method: "confirm", title, message, toolCallId });
  }

  private decide(requestId: unknown, isApproved: boolean): void {
    for (const [toolCallId, id] of this.requests) {
      if (id === requestId) return void this.current[isApproved ? "approve" : "deny"](toolCallId);
    }
  }
}

/** The response to a command that was refused or went wrong. */
export function failed(command: string, error: string, id?: string | number): RpcResponse {
  return { id, type: "response", command, success: false, error };
}
