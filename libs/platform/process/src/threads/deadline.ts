import { createContext, Script } from 'node:vm';
import { OverrunError } from './job.js';

const script = new Script('work()');
const context = createContext();

/**
 * A script's timeout is the only way to interrupt synchronous work. No `catch` or `finally` in the
 * work runs then, so an object that the work changes must be kept out of caches until it returns.
 */
export function runWithDeadline<Result>(timeout: number, work: () => Result): Result {
  try {
    return script.runInContext(Object.assign(context, { work }), { timeout }) as Result;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT')
      throw new OverrunError(`It timed out after ${timeout} ms`);
    throw error instanceof RangeError ? new OverrunError('It is too large or too deeply nested') : error;
  } finally {
    context.work = undefined;
  }
}
