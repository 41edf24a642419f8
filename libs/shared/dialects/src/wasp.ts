import { z } from 'zod';
import { asArray, asObject, normalizeToolName } from '#shared/contracts';
import { parseMessage, type Answer, type Dialect } from './dialect.js';
import { writeImageMessages } from './openai.js';
import { parseWasp } from './wasp-syntax.js';

const SYNTAX = `Call a skill by writing <skill>name(argument="value")</skill>.
Put several calls between <parallel> and </parallel> to run them at once.
Write long text between """ and """, and a list or an object as JSON inside quotes.
Each result comes back as [skill:name] followed by its output.

Skills (? marks an optional argument):`;

function typeHint(property: unknown): string {
  const { type = 'any', enum: values } = asObject(property);
  return (Array.isArray(values) ? values.map((value) => JSON.stringify(value)) : [type].flat()).join('|');
}

function writeMessages(answers: Answer[]): unknown[] {
  const lines = answers.map(
    ({ call, text, isError }) => `[skill:${call.name}] ${isError ? 'ERROR: ' : ''}${text}`,
  );
  return [{ role: 'user', content: lines.join('\n') }, ...writeImageMessages(answers)];
}

export const wasp: Dialect = {
  describe({ name, description, inputSchema }) {
    const required = new Set(asArray(inputSchema.required));
    const parameters = Object.entries(asObject(inputSchema.properties)).map(
      ([key, property]) => `${key}${required.has(key) ? '' : '?'}: ${typeHint(property)}`,
    );
    return `${normalizeToolName(name)}(${parameters.join(', ')}): ${description.replace(/\s+/g, ' ')}`;
  },

  prompt: (items) => [SYNTAX, ...items].join('\n- '),

  describeCall(tool, args) {
    const written = Object.entries(args).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    return `${tool}(${written.join(', ')})`;
  },

  read: (message) => ({
    ...parseWasp(parseMessage('text', z.string(), message)),
    showsImages: false,
    messagesFor: writeMessages,
  }),
};
