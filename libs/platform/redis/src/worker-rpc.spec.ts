import { expect, test } from '@jest/globals';
import { toProblem } from './worker-rpc.js';

test.each([
  ['Connection terminated unexpectedly', 503],
  ['Connection is closed.', 503],
  ['undefined is not a function', 500],
])('a request that a worker fails with "%s" is answered with %d', (message, status) => {
  expect(toProblem(new Error(message), 'delete-file').status).toBe(status);
});
