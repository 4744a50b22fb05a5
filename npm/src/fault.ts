/**
 * A value that JSON has no faithful form for. The message completes "the field …". Each container adds its step to the
 * path as the fault is thrown outwards, so a walk that succeeds spends nothing on paths.
 */
export class Fault extends Error {
  /** The containers around the value and the step into each, outermost first. */
  readonly #containers: object[] = [];
  readonly #steps: string[] = [];
  #isLimit = false;

  static pastLimit(limit: string): Fault {
    const fault = new Fault(`is past the limit of ${limit}`);
    fault.#isLimit = true;
    return fault;
  }

  /** Notes that `error` came from one step into a container. */
  static within(error: unknown, container: object, step: string): unknown {
    if (error instanceof Fault) {
      error.#containers.unshift(container);
      error.#steps.unshift(step);
    }
    return error;
  }

  describe(): string {
    const path = (steps: string[]) => steps.join("").toWellFormed() || "the value";
    if (!this.#isLimit) return `${path(this.#steps)} ${this.message}`;
    // A cycle always runs into a limit, so it is looked for only then.
    const repeat = this.#containers.findIndex((container, level) => this.#containers.indexOf(container) < level);
    if (repeat < 0) return `the object ${this.message}`;
    return `${path(this.#steps.slice(0, repeat))} refers to an object that contains it, and JSON cannot hold a cycle`;
  }
}
