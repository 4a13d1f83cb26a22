// How an action tells the server that it cannot be done.

/** Thrown by an action. dom/script.py turns it into one of the server's errors. */
export class Refusal {
  /**
   * @param {"stale" | "covered" | "conflict" | "customSelect" | "nativeSelect" |
   *   "offScreen" | "invalid"} kind
   * @param {string} problem The rest of a sentence that starts with the element's ref.
   * @param {{retry?: boolean}} [options] With `retry`, the server tries again for a moment.
   */
  constructor(kind, problem, { retry = false } = {}) {
    this.kind = kind;
    this.problem = problem;
    this.retry = retry;
  }
}
