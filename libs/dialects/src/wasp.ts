import { z } from 'zod';
import { listOf, objectOf, toolKey } from '#contracts';
import { messageAs, type Dialect } from './dialect.js';
import { parseWasp } from './wasp-syntax.js';

const SYNTAX = `Call a skill by writing <skill>name(argument="value")</skill>.
Put several calls between <parallel> and </parallel> to run them at once.
Write long text between """ and """, and a list or an object as JSON inside quotes.
Each result comes back as [skill:name] followed by its output.

Skills (? marks an optional argument):`;

function hintOf(property: unknown): string {
  const { type = 'any', enum: values } = objectOf(property);
  return (Array.isArray(values) ? values.map((value) => JSON.stringify(value)) : [type].flat()).join('|');
}

export const wasp: Dialect = {
  describe({ name, description, inputSchema }) {
    const parameters = Object.entries(objectOf(inputSchema.properties)).map(
      ([key, property]) =>
        `${key}${listOf(inputSchema.required).includes(key) ? '' : '?'}: ${hintOf(property)}`,
    );
    return `${toolKey(name)}(${parameters.join(', ')}): ${description.replace(/\s+/g, ' ')}`;
  },

  prompt: (items) => [SYNTAX, ...items].join('\n- '),

  read: (message) => ({
    ...parseWasp(messageAs('text', z.string(), message)),
    messagesFor: (answers) => [
      {
        role: 'user',
        content: answers
          .map(({ call, text, isError }) => `[skill:${call.name}] ${isError ? 'ERROR: ' : ''}${text}`)
          .join('\n'),
      },
    ],
  }),
};
