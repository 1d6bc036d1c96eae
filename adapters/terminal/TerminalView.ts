import { reduceState } from "../../lib/sessionReducer.js";
import type { RunningTool, SessionState } from "../../lib/sessionState.js";
import { formatCall, formatUsage } from "./format.js";
import type { InputLine, Layout } from "./InputLine.js";
import { LiveCalls } from "./LiveCalls.js";
import { isScreen, type Output } from "./output.js";
import { PlainPage, WrappedPage } from "./Page.js";
import { Screen, type Frame } from "./Screen.js";
import { statusRow } from "./statusRow.js";
import { LOOKS, painter, type Paint } from "./style.js";
import { Transcript, type ViewEvent } from "./Transcript.js";
import { clip } from "./wrap.js";

const MAX_INPUT_ROWS = 8;
const MAX_QUEUE_ROWS = 3;

/**
 * Turns events into what to write. The transcript goes to the scrollback. Below it are a few live rows, drawn from the
 * state: the open row of text, tool calls, queued messages, the status and the input line. It does no I/O.
 */
export class TerminalView {
  readonly transcript: Transcript;
  private readonly page: WrappedPage | PlainPage;
  private readonly paint: Paint = painter(!process.env.NO_COLOR);
  private readonly screen = new Screen();
  private readonly calls = new LiveCalls(this.paint);
  private readonly input: InputLine | undefined;
  private question: RunningTool | undefined;

  constructor(
    private readonly output: Output,
    public state: SessionState,
    input?: InputLine,
  ) {
    this.input = input;
    this.page = isScreen(output) ? new WrappedPage(() => this.columns, this.paint) : new PlainPage();
    this.transcript = new Transcript(this.page);
    this.transcript.replay(state.messages);
    this.ask();
  }

  /** Takes in an event. The next `draw` shows it. */
  receive(event: ViewEvent): void {
    this.state = reduceState(this.state, event);
    this.transcript.receive(event);
    this.calls.receive(event);
    this.ask();
  }

  /** What to write to bring the output up to date. */
  draw(): string {
    if (this.page instanceof PlainPage) return this.page.take();
    const { finished, open } = this.page.take();
    const { rows, cursor } = this.inputRows();
    const above = [...open, ...this.stateRows()];
    const live = [...above, ...rows];
    return this.show({ finished, live, cursor: { ...cursor, row: above.length + cursor.row } });
  }

  /** What to write to remove the live rows until the next `draw`. */
  hide(): string {
    return this.screen.erase(this.columns);
  }

  /** What to write last: the rest of the transcript and the totals, with no live rows. */
  close(): string {
    this.transcript.say(LOOKS.note, formatUsage(this.state));
    if (this.page instanceof PlainPage) return this.page.take();
    return this.show({ finished: this.page.take().finished, live: [""], cursor: { row: 0, column: 0 } });
  }

  private get columns(): number {
    // A terminal that was never told its size says 0.
    return this.output.columns || 80;
  }

  private show(frame: Frame): string {
    return this.screen.draw(frame, this.columns, this.output.rows || 24);
  }

  /** Shows one call at a time, so that an answer is to the last one shown, and whole, so that nothing in it is hidden. */
  private ask(): void {
    const [question] = this.state.pendingApprovals;
    if (question && question.toolCallId !== this.question?.toolCallId) {
      this.transcript.say(LOOKS.question, formatCall(question.toolName, question.args, 2));
    }
    this.question = question;
  }

  private stateRows(): string[] {
    const { state, columns, paint, question } = this;
    const waiting = new Set(state.pendingApprovals.map((call) => call.toolCallId));
    const calls = this.calls.rows(
      state.runningTools.filter((tool) => !waiting.has(tool.toolCallId)),
      columns,
    );
    const queued = [...state.queue.steering, ...state.queue.followUp].slice(-MAX_QUEUE_ROWS);
    return [
      ...(calls.length > 0 ? ["", ...calls] : []),
      "",
      ...queued.map((text) => paint("dim", `↳ ${clip(text, columns - 2)}`)),
      question && this.input
        ? paint("yellow", clip(`? Run ${question.toolName}? Enter y, n, or what to do instead`, columns))
        : statusRow(state, columns, paint),
    ];
  }

  private inputRows(): Layout {
    if (!this.input) return { rows: [""], cursor: { row: 0, column: 0 } };
    // The mark takes two columns, and the cursor needs one after a full row.
    const { rows, cursor } = this.input.layOut(Math.max(2, this.columns - 3), MAX_INPUT_ROWS);
    return {
      rows: rows.map((row, index) => (index === 0 ? this.paint("cyan", LOOKS.user.mark) : "  ") + row),
      cursor: { ...cursor, column: cursor.column + 2 },
    };
  }
}
