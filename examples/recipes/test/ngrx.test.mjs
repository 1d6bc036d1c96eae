import "@angular/compiler";
import assert from "node:assert/strict";
import { test } from "node:test";
import { createEnvironmentInjector, ErrorHandler, Injector, ɵINJECTOR_SCOPE } from "@angular/core";
import { provideEffects } from "@ngrx/effects";
import { provideStore, Store } from "@ngrx/store";
import { textOf } from "rx-assistant";
import { failure, stall } from "rx-assistant/testing";
import { filter, firstValueFrom } from "rxjs";
import { AGENT_CONFIG, answer, chatActions, chatReducer, selectChat } from "../dist/ngrx.js";
import { startProvider, wasHungUp } from "./support.mjs";

const runtimeChecks = {
  strictStateImmutability: true,
  strictActionImmutability: true,
  strictStateSerializability: true,
  strictActionSerializability: true,
};

async function setUp(t, responses) {
  const provider = await startProvider(t, { responses });
  const injector = createEnvironmentInjector(
    [
      { provide: ɵINJECTOR_SCOPE, useValue: "root" },
      { provide: ErrorHandler, useValue: { handleError: assert.ifError } },
      { provide: AGENT_CONFIG, useValue: { model: provider.model() } },
      provideStore({ chat: chatReducer }, { runtimeChecks }),
      provideEffects({ answer }),
    ],
    Injector.NULL,
  );
  t.after(() => injector.destroy());
  const store = injector.get(Store);
  const until = (holds) => firstValueFrom(store.select(selectChat).pipe(filter(holds)));
  const ask = (prompt) => store.dispatch(chatActions.asked({ prompt }));
  const settled = (count) => until(({ status, messages }) => status === "idle" && messages.length === count);
  return { store, until, ask, settled, requests: provider.requests };
}

test("the effect carries a conversation, and outlives a failure", { timeout: 30_000 }, async (t) => {
  const { ask, settled, requests } = await setUp(t, ["Hello", failure("auth", { errorMessage: "Wrong key." }), "Back"]);
  ask("Hi");
  await settled(2);
  ask("Again");
  assert.match((await settled(4)).errorMessage, /Wrong key/);
  ask("Once more");
  assert.deepEqual((await settled(6)).messages.map(textOf), ["Hi", "Hello", "Again", "", "Once more", "Back"]);
  assert.match(requests[2].bodyText, /Hi.*Hello.*Once more/);
});

test("stopping hangs up, keeps the text and leaves the store idle", { timeout: 30_000 }, async (t) => {
  const { store, ask, until, settled, requests } = await setUp(t, [stall("So far")]);
  ask("Hi");
  await until(({ streamingMessage }) => streamingMessage && textOf(streamingMessage) === "So far");
  ask("Ignored while busy");
  store.dispatch(chatActions.stopped());
  const [, reply] = (await settled(2)).messages;
  assert.deepEqual([textOf(reply), reply.stopReason], ["So far", "aborted"]);
  assert.equal(await wasHungUp(requests[0]), true);
  assert.equal(requests.length, 1);
});
