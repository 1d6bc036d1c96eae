/** A mistake in how the command was called. */
export class UsageError extends Error {}

/** A failure that the user can already see, so that only the exit status is left to tell. */
export class ShownError extends Error {}
