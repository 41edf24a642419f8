import { createContext, Script } from 'node:vm';

const script = new Script('work()');
const context = createContext();

/** Runs synchronous work that a tenant's input could make endless. A script's timeout is the one way to interrupt it. */
export function within<Result>(timeout: number, work: () => Result, overdue: (ms: number) => Error): Result {
  try {
    return script.runInContext(Object.assign(context, { work }), { timeout }) as Result;
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? overdue(timeout) : error;
  } finally {
    context.work = undefined;
  }
}
