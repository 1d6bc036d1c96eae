import { filter, type OperatorFunction } from "rxjs";

/**
 * Keeps the events of the given types, and narrows to them.
 *
 * @example
 * agentLoop(prompts, context, config).pipe(ofType("tool_execution_end")).subscribe(({ result }) => show(result));
 */
export function ofType<T extends { readonly type: string }, const K extends T["type"]>(
  ...types: readonly K[]
): OperatorFunction<T, Extract<T, { readonly type: K }>> {
  return filter((event): event is Extract<T, { readonly type: K }> => types.includes(event.type as K));
}
