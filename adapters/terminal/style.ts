const CODES = { plain: "", bold: "1", dim: "2", red: "31", green: "32", yellow: "33", cyan: "36" } as const;

/** How a piece of text is shown. */
type Style = keyof typeof CODES;

/** Gives safe text a style. */
export type Paint = (style: Style, text: string) => string;

/** A painter that writes styles, or one that leaves them out. */
export function painter(useColor: boolean): Paint {
  return (style, text) => (useColor && text && CODES[style] ? `\x1b[${CODES[style]}m${text}\x1b[0m` : text);
}

/** How a paragraph is shown. Marks tell paragraphs apart when there is no colour. */
export interface Look {
  readonly style: Style;
  /** Starts the first row. Each of its characters is one column wide. */
  readonly mark: string;
  readonly markStyle?: Style;
  /** Starts the other rows. By default, as many spaces as `mark` is long. */
  readonly indent?: string;
}

/** The looks of the transcript. */
export const LOOKS: Readonly<Record<LookName, Look>> = {
  user: { style: "bold", mark: "› ", markStyle: "cyan" },
  answer: { style: "plain", mark: "" },
  thinking: { style: "dim", mark: "│ ", indent: "│ " },
  succeeded: { style: "plain", mark: "✓ ", markStyle: "green" },
  failed: { style: "plain", mark: "✗ ", markStyle: "red" },
  detail: { style: "dim", mark: "  " },
  question: { style: "plain", mark: "? ", markStyle: "yellow" },
  warning: { style: "yellow", mark: "! " },
  error: { style: "red", mark: "✗ " },
  note: { style: "dim", mark: "· " },
};

type LookName =
  "user" | "answer" | "thinking" | "succeeded" | "failed" | "detail" | "question" | "warning" | "error" | "note";
