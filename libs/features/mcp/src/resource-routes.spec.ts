import { expect, jest, test } from '@jest/globals';
import { ResourceRoutes } from './resource-routes.js';

test('P5: long addresses lead to their own connectors, and none is put in a set', async () => {
  const toUri = (name: string) => `x://${'a'.repeat(20_000)}/${name}`;
  const readers = ['one', 'two'].map((name): any => ({
    source: {
      skill: {
        name,
        resources: [{ uri: toUri(name) }],
        resourceTemplates: [{ uriTemplate: toUri(`${name}/{id}`) }],
      },
    },
  }));
  const add = jest.spyOn(Set.prototype, 'add');
  const routes = await ResourceRoutes.create('t', readers);
  const added = add.mock.calls.flat().filter((key) => typeof key === 'string');
  add.mockRestore();
  expect(Math.max(...added.map(({ length }) => length))).toBe(8192);
  expect(['one', 'two', 'two/{id}'].map((name) => routes.resolve(toUri(name))?.skill.name)).toEqual([
    'one',
    'two',
    'two',
  ]);
});
