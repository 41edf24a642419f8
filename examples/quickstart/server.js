// Stands in for an API that needs a token. It even echoes the token, which Skillyard removes.
import { createServer } from 'node:http';

createServer(({ url, headers }, response) => {
  const isKnown = headers.authorization === 'Bearer say-open-sesame';
  response.writeHead(isKnown ? 200 : 401);
  response.end(
    isKnown ? `Hello, ${url.split('/').pop()}! You sent: ${headers.authorization}` : 'Wrong token.',
  );
}).listen(8099, '127.0.0.1');
