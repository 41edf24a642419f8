import type { Binding } from './skills.js';

export interface OAuthScheme {
  type: 'oauth2';
  /** Holds the client as `ID:SECRET`, or `ID` alone. Declare it with the API's hosts and the token URL's. */
  secret: string;
  /** If set, the authorization code grant is used; otherwise client credentials. */
  authorizeUrl?: string;
  tokenUrl: string;
  scopes: string[];
  /** RFC 8707: the server that the token is for. */
  resource?: string;
  /** Set if the provider was discovered from an MCP server's metadata. */
  issuer?: string;
}

/** How a credential is sent. `secret` is a secret's name, and `name` that of the header, parameter or cookie. */
export type HttpAuth =
  | { type: 'bearer'; secret: string }
  /** The secret is `USER:PASSWORD`. */
  | { type: 'basic'; secret: string }
  | { type: 'header' | 'query' | 'cookie'; name: string; secret: string }
  /** The value replaces `${SECRET}` in the address and the headers. */
  | { type: 'reference'; secret: string }
  | OAuthScheme;

export interface AuthRequirements {
  auth?: HttpAuth;
  /** In place of `auth`: alternatives, of which the first whose secrets are all set is used. */
  security?: HttpAuth[][];
}

/** The ways to authenticate. Each lists credentials that are sent together. */
export function authAlternatives({ auth, security }: AuthRequirements): HttpAuth[][] {
  return security ?? [auth ? [auth] : []];
}

/** How a value is written. `style` and `explode` mean what they do in OpenAPI; the style `json` is its `content`. */
export interface FormField {
  name: string;
  style?: string;
  explode?: boolean;
  /** The type of a multipart part that is not a file. */
  contentType?: string;
  /** The field is a file part, whether given as a reference or as text. */
  isFile?: boolean;
  /** The field is a file part if given as a reference, which makes the whole body multipart. */
  takesFile?: boolean;
  /** The types that the file may have, such as `image/*`. */
  fileTypes?: string[];
}

/** One argument's place in a request. */
export interface HttpParameter extends FormField {
  /** The tool's name for the value. `name` is the request's. */
  argument: string;
  in: 'path' | 'query' | 'header' | 'cookie' | 'body';
}

export interface HttpBody {
  contentType: string;
  /** In place of `contentType` when the value is a list. */
  listContentType?: string;
  isRequired: boolean;
  /** The argument that is the whole body. If absent, the body is built from the body parameters. */
  argument?: string;
  /** The fields of a form that is one argument. */
  fields?: FormField[];
  /** Set if the body is a file: the types that it may have. */
  fileTypes?: string[];
}

/** Where each of a tool's arguments goes in its request. */
export interface HttpLayout {
  parameters: HttpParameter[];
  body?: HttpBody;
  /** The `Accept` header. */
  accept?: string;
  /** The reply headers that the document declares, in lower case. */
  replyHeaders?: string[];
}

/** A tool that is one HTTP request. */
export interface HttpBinding extends Binding, AuthRequirements {
  runtime: 'http';
  method: string;
  /** Each `{name}` is filled from the argument of that name. */
  url: string;
  /** Where arguments go: `json` sends all of them, `query` those that the URL did not use. */
  argumentsIn: 'query' | 'json' | HttpLayout;
}
