import type { Key } from "node:readline";
import { THINKING_LEVELS } from "../../lib/model.js";
import type { Session } from "../../operators/session/Session.js";
import type { InputLine } from "./InputLine.js";
import { LOOKS } from "./style.js";
import type { TerminalView } from "./TerminalView.js";

/** What keys ask of the terminal itself. */
interface TerminalActions {
  leave(): void;
  suspend(): void;
  clearScreen(): void;
}

const HELP = `Enter      send, or steer a run
Alt-Enter  new line (or \\ Enter)
Up, Down   earlier messages
Ctrl-C     abort; twice to exit
Ctrl-D     exit
/compact [instructions]
/thinking LEVEL
/exit`;

/** What the keys and the slash commands of the chat do. */
export class ChatControls {
  private lastKeyInterrupted = false;

  constructor(
    private readonly session: Session,
    private readonly view: TerminalView,
    private readonly line: InputLine,
    private readonly terminal: TerminalActions,
  ) {}

  /** Acts on a key, or on pasted text. */
  press(key: Key | string): void {
    const { line, terminal, lastKeyInterrupted } = this;
    this.lastKeyInterrupted = false;
    if (typeof key === "string") return line.insert(key);
    switch (key.sequence) {
      case "\r":
      case "\n":
        return line.continueOnNewLine() ? undefined : this.submit(line.take());
      case "\x03":
        return lastKeyInterrupted ? terminal.leave() : this.interrupt();
      case "\x04":
        return line.text ? line.press(key) : terminal.leave();
      case "\x0c":
        return terminal.clearScreen();
      case "\x1a":
        return process.platform === "win32" ? undefined : terminal.suspend();
      default:
        line.press(key);
    }
  }

  private interrupt(): void {
    const { session, line } = this;
    this.lastKeyInterrupted = true;
    if (session.state.status !== "idle") {
      // Left in the queue, these would start another run. They go back to the input line, so nothing typed is lost.
      const { steering, followUp } = session.clearQueue();
      line.insert([...steering, ...followUp, line.take()].filter(Boolean).join("\n"));
      void session.abort();
    } else if (!line.take()) {
      this.terminal.leave();
    }
  }

  private submit(text: string): void {
    const { session } = this;
    if (!text.trim() || this.runCommand(text.trim())) return;
    const [question] = this.view.state.pendingApprovals;
    if (question && /^\s*y(es)?\s*$/i.test(text)) session.approve(question.toolCallId);
    else if (question && /^\s*no?\s*$/i.test(text)) session.deny(question.toolCallId);
    else session.steer(text);
  }

  /** Returns whether the text was a command. Any other text that starts with a slash, such as a path, is a prompt. */
  private runCommand(text: string): boolean {
    const [name] = text.split(/\s/, 1) as [string];
    const argument = text.slice(name.length).trim();
    if (name === "/help") this.view.transcript.say(LOOKS.note, HELP);
    else if (name === "/exit" || name === "/quit") this.terminal.leave();
    else if (name === "/compact") void this.session.compact(argument || undefined);
    else if (name === "/thinking") this.setThinkingLevel(argument);
    else return false;
    return true;
  }

  private setThinkingLevel(word: string): void {
    const level = THINKING_LEVELS.find((level) => level === word);
    if (level) this.session.setThinkingLevel(level);
    else this.view.transcript.say(LOOKS.note, `Give one of ${THINKING_LEVELS.join(", ")}.`);
  }
}
