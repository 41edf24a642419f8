import type { WrittenCall } from './dialect.js';

// Every search starts where the last one ended, and one that fails ends the reading: so time is linear.
const MARK = /<\/?parallel>|<skill>\s*([\w.:-]+)\s*(\(|<\/skill>)/g;
const CALL_END_OR_QUOTED_VALUE = /\)\s*<\/skill>|=\s*(?=["'])/g;
const SEPARATORS = /[\s,;{}]*/y;
const ARGUMENT_NAME = /([\w.-]+)\s*=\s*/y;
const BARE_VALUE = /[^\s,]*/y;
const ESCAPE_OR_QUOTE = /\\.|["']/gs;
const ESCAPES: Record<string, string> = { '\\n': '\n', '\\t': '\t', '\\"': '"', "\\'": "'" };
const SHOWN_CHARS = 40;

function search(
  pattern: RegExp,
  text: string,
  from: number,
): (RegExpExecArray & { end: number }) | undefined {
  pattern.lastIndex = from;
  const match = pattern.exec(text);
  return match ? Object.assign(match, { end: pattern.lastIndex }) : undefined;
}

/** Undefined if the value's quote is never closed. */
function readValue(text: string, start: number): { value: string; end: number } | undefined {
  const quote = text[start];
  if (quote !== '"' && quote !== "'") {
    const value = search(BARE_VALUE, text, start)?.[0] ?? '';
    return { value, end: start + value.length };
  }
  if (text.startsWith(quote.repeat(3), start)) {
    const close = text.indexOf(quote.repeat(3), start + 3);
    return close < 0 ? undefined : { value: text.slice(start + 3, close), end: close + 3 };
  }
  let close = search(ESCAPE_OR_QUOTE, text, start + 1);
  while (close && close[0] !== quote) close = search(ESCAPE_OR_QUOTE, text, close.end);
  if (!close) return undefined;
  return {
    value: text.slice(start + 1, close.index).replace(/\\./gs, (pair) => ESCAPES[pair] ?? pair),
    end: close.end,
  };
}

/** Passes over quoted values, whose text may look like calls. */
function findCallEnd(text: string, from: number): { index: number; end: number } | undefined {
  let found = search(CALL_END_OR_QUOTED_VALUE, text, from);
  while (found?.[0].startsWith('=')) {
    const quoted = readValue(text, found.end);
    // The rest of the message is then part of this call, which `parseCall` refuses.
    if (!quoted) return { index: text.length, end: text.length };
    found = search(CALL_END_OR_QUOTED_VALUE, text, quoted.end);
  }
  return found;
}

/** WASP skips text that is no `name=value`, and so runs a call other than the one that was meant. */
function parseCall(name: string, text: string): WrittenCall {
  const args = new Map<string, string>();
  const skipSeparators = (from: number): number => search(SEPARATORS, text, from)?.end ?? from;
  for (let at = skipSeparators(0); at < text.length;) {
    const token = search(ARGUMENT_NAME, text, at);
    if (!token?.[1]) {
      const rest = text.slice(at, at + SHOWN_CHARS).toWellFormed();
      const flaw = `The arguments cannot be read from here on: ${rest}\nWrite each as name="value", with \\" for a quote inside it.`;
      return { name, args: {}, flaw };
    }
    const read = readValue(text, token.end);
    if (!read) return { name, args: {}, flaw: 'A quote in the arguments is never closed.' };
    args.set(token[1], read.value);
    at = skipSeparators(read.end);
  }
  return { name, args: Object.fromEntries(args) };
}

/** The calls in free text, in the order written, and the text without them. A repeated call counts once. */
export function parseWasp(message: string): { steps: WrittenCall[][]; text: string } {
  const steps: WrittenCall[][] = [];
  const seen = new Set<string>();
  let group: WrittenCall[] | undefined;
  let text = '';
  let at = 0;
  for (let mark; (mark = search(MARK, message, at));) {
    const [tag, name, opener] = mark;
    text += message.slice(at, mark.index);
    at = mark.end;
    if (name === undefined) {
      if (tag === '</parallel>') group = undefined;
      else if (!group) steps.push((group = []));
      continue;
    }
    const close = opener === '(' ? findCallEnd(message, at) : undefined;
    const call = close
      ? parseCall(name, message.slice(at, close.index))
      : { name, args: {}, flaw: `Write the call as <skill>${name}(argument="value")</skill>.` };
    if (opener === '(') at = close?.end ?? message.length;
    const written = message.slice(mark.index, at);
    if (seen.has(written)) continue;
    seen.add(written);
    if (group) group.push(call);
    else steps.push([call]);
  }
  return { steps: steps.filter((step) => step.length > 0), text: (text + message.slice(at)).trim() };
}
