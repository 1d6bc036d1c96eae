import { ChangeDetectionStrategy, Component, input, output } from "@angular/core";
import type { AssistantMessage } from "rx-assistant";
import { ToolCard } from "./ToolCard";

/** One response. Events are immutable, so OnPush draws only the message and the block that changed. */
@Component({
  selector: "chat-answer",
  imports: [ToolCard],
  changeDetection: ChangeDetectionStrategy.OnPush,
  // While it is busy, a screen reader waits for the whole answer instead of reading each delta.
  host: { role: "article", "aria-label": "Assistant", "[attr.aria-busy]": "message().stopReason === 'pending'" },
  template: `
    @for (block of message().content; track $index) {
      @switch (block.type) {
        @case ("text") {
          <p class="text">{{ block.text }}</p>
        }
        @case ("thinking") {
          <details>
            <summary>Thinking</summary>
            <p>{{ block.thinking }}</p>
          </details>
        }
        @case ("toolCall") {
          <chat-tool [call]="block" (answered)="answered.emit()" />
        }
      }
    }
    @if (endings[message().stopReason]; as ending) {
      <p class="ending">{{ ending }}</p>
    }
  `,
})
export class Answer {
  readonly message = input.required<AssistantMessage>();
  readonly answered = output();
  protected readonly endings: Record<string, string | undefined> = {
    aborted: "Stopped",
    error: "Failed",
    length: "Cut off at the token limit",
  };
}
