import { ChangeDetectionStrategy, Component, computed, inject, viewChild, type ElementRef } from "@angular/core";
import { textOf } from "rx-assistant";
import { Answer } from "./Answer";
import { Chat } from "./Chat";

@Component({
  selector: "chat-app",
  templateUrl: "./App.html",
  imports: [Answer],
  changeDetection: ChangeDetectionStrategy.OnPush,
  host: { "(document:keydown.escape)": "stop()" },
})
export class App {
  protected readonly chat = inject(Chat);
  protected readonly textOf = textOf;
  protected readonly suggestions = ["What if I reload?", "Email the team", "Show some HTML", "Show an error"];
  private readonly log = viewChild.required<ElementRef<HTMLElement>>("log");
  private readonly input = viewChild.required<ElementRef<HTMLTextAreaElement>>("input");

  /** The streaming message keeps its place when it ends, and so its element. */
  protected readonly messages = computed(() => {
    const { messages, streamingMessage } = this.chat.state();
    return streamingMessage ? [...messages, streamingMessage] : messages;
  });

  protected readonly status = computed(() => {
    const { status, pendingApprovals, retry } = this.chat.state();
    if (this.chat.reconnecting()) return "Connection lost. Reconnecting…";
    if (pendingApprovals.length > 0) return "Waiting for your approval";
    if (retry) return `The model failed. Trying again (${retry.attempt} of ${retry.maxAttempts})…`;
    if (status === "compacting") return "Summarising earlier messages…";
    return status === "idle" ? "" : "Answering…";
  });

  constructor() {
    void this.chat.load();
  }

  protected send(prompt: string): void {
    if (!this.chat.model() || this.chat.busy() || !prompt.trim()) return;
    const box = this.input().nativeElement;
    box.value = "";
    this.chat.send(prompt, () => (box.value ||= prompt));
    // The log is anchored at its end, so this scrolls to the newest message.
    this.log().nativeElement.scrollTop = 0;
    this.focusInput();
  }

  protected onEnter(event: Event): void {
    // Enter also confirms a word in an input method, such as for Japanese.
    if ((event as KeyboardEvent).isComposing) return;
    event.preventDefault();
    this.send(this.input().nativeElement.value);
  }

  protected stop(): void {
    if (this.chat.busy()) void this.chat.run()?.stop();
    this.focusInput();
  }

  /** For after a button that goes away when pressed, which would leave the keyboard nowhere. */
  protected focusInput(): void {
    this.input().nativeElement.focus();
  }
}
