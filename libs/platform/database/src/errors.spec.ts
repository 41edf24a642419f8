import { expect, test } from '@jest/globals';
import pg from 'pg';
import { isDatabaseOutage } from './errors.js';

const fromServer = (code: string, message: string) =>
  Object.assign(new pg.DatabaseError(message, 0, 'error'), { code });

test.each([
  [fromServer('57P01', 'terminando la conexión debido a una orden del administrador'), true],
  [fromServer('25P03', 'terminando la conexión debido a que se agotó el tiempo de espera'), true],
  [fromServer('22P02', 'invalid input syntax for type uuid: "Connection terminated"'), false],
  [new Error('Connection terminated unexpectedly'), true],
  [new Error('The tool closed the connection.'), false],
])('%s is an outage: %s', (error, isOutage) => {
  expect(isDatabaseOutage(error)).toBe(isOutage);
});
