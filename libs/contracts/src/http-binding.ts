import type { Binding } from './skills.js';

export type HttpAuth =
  { type: 'bearer'; secret: string } | { type: 'header' | 'query'; name: string; secret: string };

/** A tool that is one HTTP request. */
export interface HttpBinding extends Binding {
  runtime: 'http';
  method: string;
  /** Each `{name}` is filled from the argument of that name. */
  url: string;
  /** Where arguments go: `json` sends all of them, `query` those that the URL did not use. */
  argumentsIn: 'query' | 'json';
  auth?: HttpAuth;
}
