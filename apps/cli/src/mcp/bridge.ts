import {
  serializeMessage,
  StreamableHTTPClientTransport,
  type JSONRPCMessage,
  type RequestId,
} from '@modelcontextprotocol/client';
import { errorMessage, asObject } from '#shared/contracts';
import { readMessages } from './stdio-messages.js';

const INTERNAL_ERROR = -32603;
const VERSION_KEY = 'io.modelcontextprotocol/protocolVersion';

const write = (message: JSONRPCMessage): void => void process.stdout.write(serializeMessage(message));

/** Passes messages between stdio and the gateway as they are, until stdin ends. */
export async function bridge(url: URL, headers: Record<string, string>): Promise<void> {
  const remote = new StreamableHTTPClientTransport(url, { requestInit: { headers } });
  const open = new Map<RequestId, { method: string; controller?: AbortController }>();

  const fail = (id: RequestId, cause: string): void => {
    if (open.delete(id))
      write({
        jsonrpc: '2.0',
        id,
        error: { code: INTERNAL_ERROR, message: `Skillyard at ${url.origin} did not answer: ${cause}` },
      });
  };

  const forward = async (message: JSONRPCMessage): Promise<void> => {
    if ('method' in message && 'id' in message) {
      const { id, method, params } = message;
      // Since the 2026 protocol, an HTTP request is cancelled by closing its stream.
      const controller = asObject(params?._meta)[VERSION_KEY] ? new AbortController() : undefined;
      open.set(id, { method, controller });
      const options = {
        requestSignal: controller?.signal,
        onRequestStreamEnd: () => fail(id, 'the connection was lost.'),
      };
      return remote.send(message, options).catch((error: unknown) => fail(id, errorMessage(error)));
    }
    if ('method' in message && message.method === 'notifications/cancelled') {
      const id = message.params?.requestId as RequestId;
      const controller = open.get(id)?.controller;
      open.delete(id);
      controller?.abort();
      if (controller) return;
    }
    // A notification has no one to report a failure to.
    await remote.send(message).catch(() => undefined);
  };

  remote.onmessage = (message) => {
    if (!('method' in message) && message.id !== undefined) {
      if (open.get(message.id)?.method === 'initialize' && 'result' in message)
        remote.setProtocolVersion(String(message.result.protocolVersion));
      if (!open.delete(message.id)) return;
    }
    write(message);
  };
  await remote.start();
  for await (const message of readMessages(process.stdin)) void forward(message);
  // The client has left, so the requests that closing ends get no answer.
  open.clear();
  await remote.close();
}
