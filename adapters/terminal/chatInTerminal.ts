import { ReplaySubject, takeUntil, tap } from "rxjs";
import type { Readable } from "node:stream";
import type { Session } from "../../operators/session/Session.js";
import { ChatControls } from "./ChatControls.js";
import { InputLine } from "./InputLine.js";
import { isScreen, type Output } from "./output.js";
import { readKeys } from "./readKeys.js";
import { showView, type ViewOptions } from "./showView.js";
import { TerminalView } from "./TerminalView.js";

/** A terminal's keyboard. */
export type Keyboard = Readable & { readonly isTTY?: boolean; setRawMode?(isRaw: boolean): unknown };

/** Options for `chatInTerminal`. */
export interface ChatOptions extends ViewOptions {
  /** `process.stdin` by default. */
  readonly input?: Keyboard;
}

const [PASTE_ON, PASTE_OFF] = ["\x1b[?2004h", "\x1b[?2004l"];

/**
 * Lets the user chat with a session. Resolves, with the terminal restored, when the user leaves or the session is
 * closed. Closing the session is left to the caller.
 *
 * @example
 * const session = createSession({ model, tools });
 * await chatInTerminal(session);
 * await session.close();
 */
export async function chatInTerminal(session: Session, options: ChatOptions = {}): Promise<void> {
  const { input = process.stdin, output = process.stdout }: { input?: Keyboard; output?: Output } = options;
  if (!input.isTTY || !isScreen(output)) throw new Error("A chat needs a terminal for both input and output.");
  const line = new InputLine();
  const view = new TerminalView(output, session.state, line);
  const left$ = new ReplaySubject<void>();

  const takeTerminal = (): void => {
    input.setRawMode?.(true);
    output.write(PASTE_ON);
  };
  const releaseTerminal = (): void => {
    if (output.writable) output.write(view.hide() + PASTE_OFF);
    if (input.readable) input.setRawMode?.(false);
  };
  const controls = new ChatControls(session, view, line, {
    leave: () => left$.next(),
    suspend: () => {
      releaseTerminal();
      // To the whole job, as the terminal would send it. The call returns when the shell resumes us.
      process.kill(0, "SIGTSTP");
      takeTerminal();
    },
    clearScreen: () => output.write(`${view.hide()}\x1b[H\x1b[2J`),
  });
  const keys$ = readKeys(input).pipe(tap({ next: (key) => controls.press(key), complete: () => left$.next() }));

  takeTerminal();
  process.on("exit", releaseTerminal);
  try {
    await showView(view, session.events$.pipe(takeUntil(left$)), options, keys$);
  } finally {
    process.off("exit", releaseTerminal);
    releaseTerminal();
  }
}
