import type { Binding } from './skills.js';

export interface OAuthAuth {
  type: 'oauth2';
  /** Holds the client as `ID:SECRET`, or `ID` alone. Declare it with the API's hosts and the token URL's. */
  secret: string;
  /** With it, the authorization code grant; without it, client credentials. */
  authorizeUrl?: string;
  tokenUrl: string;
  scopes: string[];
  /** RFC 8707: the server that the token is for. */
  resource?: string;
}

export type HttpAuth =
  | { type: 'bearer'; secret: string }
  /** The secret is `USER:PASSWORD`. */
  | { type: 'basic'; secret: string }
  | { type: 'header' | 'query' | 'cookie'; name: string; secret: string }
  | OAuthAuth;

export interface Secured {
  auth?: HttpAuth;
  /** In place of `auth`: alternatives, of which the first whose secrets are all set is used. */
  security?: HttpAuth[][];
}

export function securityOf({ auth, security }: Secured): HttpAuth[][] {
  return security ?? [auth ? [auth] : []];
}

/** One argument's place in a request. `style` and `explode` mean what they do in OpenAPI; `json` is its `content`. */
export interface HttpParameter {
  argument: string;
  name: string;
  in: 'path' | 'query' | 'header' | 'cookie' | 'body';
  style?: string;
  explode?: boolean;
  isFile?: boolean;
}

export interface HttpLayout {
  parameters: HttpParameter[];
  /** Without `argument`, the body is made of the parameters that are in it. */
  body?: { contentType: string; argument?: string; isRequired: boolean };
  accept?: string;
  /** The reply headers that the document declares, in lower case. */
  replyHeaders?: string[];
}

/** A tool that is one HTTP request. */
export interface HttpBinding extends Binding, Secured {
  runtime: 'http';
  method: string;
  /** Each `{name}` is filled from the argument of that name. */
  url: string;
  /** Where arguments go: `json` sends all of them, `query` those that the URL did not use. */
  argumentsIn: 'query' | 'json' | HttpLayout;
}
