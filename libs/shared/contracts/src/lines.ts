/** The lines of UTF-8 text, ended by LF or CRLF. `node:readline` also splits at U+2028 and U+2029, which JSON may hold. */
export async function* readLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let line = '';
  for await (const chunk of chunks) {
    const [first = '', ...others] = decoder.decode(chunk, { stream: true }).split('\n');
    line += first;
    for (const next of others) {
      yield line.replace(/\r$/, '');
      line = next;
    }
  }
  line += decoder.decode();
  if (line) yield line;
}
