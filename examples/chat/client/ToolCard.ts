import { ChangeDetectionStrategy, Component, computed, inject, input, output } from "@angular/core";
import { textOf, type ToolCall } from "rx-assistant";
import { Chat } from "./Chat";

/** A tool call: its arguments as they stream, then the question of approval, then its result. */
@Component({
  selector: "chat-tool",
  changeDetection: ChangeDetectionStrategy.OnPush,
  host: { role: "group", "[attr.aria-label]": "'Tool call: ' + call().name", "[class.waiting]": "isWaiting()" },
  template: `
    <code>{{ call().name }}</code>
    <dl>
      @for (field of fields(); track field.name) {
        <dt>{{ field.name }}</dt>
        <dd>{{ field.text }}</dd>
      }
    </dl>
    @if (isWaiting()) {
      <div class="outcome">
        <p>Allow this call?</p>
        <button type="button" (click)="answer('deny')">Deny</button>
        <button type="button" class="primary" (click)="answer('approve')">Approve</button>
      </div>
    } @else if (result(); as result) {
      <p class="outcome" [class.failed]="result.isError">{{ textOf(result) }}</p>
    }
  `,
})
export class ToolCard {
  readonly call = input.required<ToolCall>();
  readonly answered = output();
  protected readonly textOf = textOf;
  private readonly chat = inject(Chat);
  /** Keeps its identity while text streams, so that no delta makes each card search the history. */
  private readonly messages = computed(() => this.chat.state().messages);

  protected readonly fields = computed(() =>
    Object.entries(this.call().arguments).map(([name, value]) => ({
      name,
      text: typeof value === "string" ? value : JSON.stringify(value),
    })),
  );

  /** Some servers use the same call id in every response, so only what follows this call is searched. */
  protected readonly result = computed(() => {
    const call = this.call();
    const at = this.messages().findIndex((message) => message.role === "assistant" && message.content.includes(call));
    const later = at < 0 ? [] : this.messages().slice(at);
    return later.filter((message) => message.role === "toolResult").find(({ toolCallId }) => toolCallId === call.id);
  });

  protected readonly isWaiting = computed(
    () => !this.result() && this.chat.state().pendingApprovals.some(({ toolCallId }) => toolCallId === this.call().id),
  );

  /** If the answer is lost on the way, the call goes on waiting and the buttons stay. */
  protected answer(verdict: "approve" | "deny"): void {
    void this.chat.run()?.[verdict](this.call().id);
    this.answered.emit();
  }
}
