import { expect, test } from '@jest/globals';
import { findCredentials, maskCredentials } from './credential-detection.js';

function masked(path: string, content: string) {
  return String(
    Buffer.from(maskCredentials({ format: 'mcp' }, new Map([[path, Buffer.from(content)]])).get(path)!),
  );
}

test.each<[object, object?]>([
  [{ args: ['postgres://postgres:postgres@db/app'] }, { args: ['postgres://postgres:[secret]@db/app'] }],
  [{ args: ['redis://:p@ss/w@db:6379'] }, { args: ['redis://:[secret]@db:6379'] }],
  [{ args: ['--api-key', 'abc', '--port', '80'] }, { args: ['--api-key', '[secret]', '--port', '80'] }],
  [{ args: ['DB_PASSWORD=Tr0ub&dor3;x'] }, { args: ['DB_PASSWORD=[secret]'] }],
  [{ args: ['Password=abc;User Id=me'] }, { args: ['Password=[secret];User Id=me'] }],
  [{ args: ['Server=db;Password="correct horse"'] }, { args: ['Server=db;Password="[secret]"'] }],
  [{ args: ['--token=abc'] }, { args: ['--token=[secret]'] }],
  [{ args: ['--header', 'Authorization: Bearer abc'] }, { args: ['--header', 'Authorization: [secret]'] }],
  [{ args: ['Server=db;Password=abc;User=me'] }, { args: ['Server=db;Password=[secret];User=me'] }],
  [
    { args: ['--url=https://a.test/?v=1&apiKey=abc'] },
    { args: ['--url=https://a.test/?v=1&apiKey=[secret]'] },
  ],
  [{ env: { DB_PASSWORD: 'abc', REGION: 'eu' } }, { env: { DB_PASSWORD: '[secret]', REGION: 'eu' } }],
  [{ env: { HEADERS: '{"X-Api-Key": "abc"}' } }, { env: { HEADERS: '{"X-Api-Key": "[secret]"}' } }],
  [{ env: { GITHUB: `ghp_${'a'.repeat(36)}` } }, { env: { GITHUB: '[secret]' } }],
  [{ url: `https://a.test/s/${'a1'.repeat(20)}/mcp` }, { url: 'https://a.test/s/[secret]/mcp' }],
  [{ args: ['http://registry.test:8080/@scope/name', '--max-tokens', '5', '--no-auth', '--verbose'] }],
  [{ env: { API_KEY: '${API_KEY}', CREDENTIALS: './key.json' }, secrets: { API_KEY: ['a.test'] } }],
])("a connector's %j is shown as %j", (mcp, shown = mcp) => {
  expect(JSON.parse(masked('connector.json', `\ufeff${JSON.stringify({ mcp })}`).trim())).toEqual({
    mcp: shown,
  });
});

test("a password in an OpenAPI document's server is masked, and its prose is left alone", () => {
  const document = (password: string) =>
    `servers:\n  - url: https://me:${password}@a.test\ndescription: Send token=yours\n`;
  expect(masked('openapi.yaml', document('abc'))).toBe(document('[secret]'));
});

test("a URL's password is found as it is written and as the server reads it", () => {
  expect(findCredentials({ args: ['postgres://u:p%40ss@db/x'] } as object)).toEqual(['p%40ss', 'p@ss']);
});

test.each([
  ['requirements.txt', 'tiktoken==0.5\ngit+https://TOKEN@a.test/o/r@v1\n'],
  ['requirements-dev.txt', '--extra-index-url https://me:TOKEN@a.test/simple\n'],
  ['package.json', '{"dependencies": {"jsonwebtoken": "^9.0.0", "a": "git+https://TOKEN@a.test/o/r"}}'],
  ['.npmrc', 'always-auth=true\n//a.test/:_authToken=TOKEN\n'],
])("P6: a token in %s is masked, and packages' names are left alone", (path, text) => {
  expect(masked(path, text.replace('TOKEN', 'a1'.repeat(10)))).toBe(text.replace('TOKEN', '[secret]'));
});
