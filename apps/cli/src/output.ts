let isJson = false;

export function useJson(): void {
  isJson = true;
}

/** Escapes control characters, so that text from tools and pages cannot control the terminal. */
function stripControls(text: string): string {
  return text.replace(
    /(?![\n\t]|\r\n)\p{Cc}/gu,
    (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

/** Prints a command's result: `value` under --json, else the readable text. */
export function show(value: unknown, readable: string): void {
  if (isJson) console.log(JSON.stringify(value, null, 2));
  else if (readable) console.log(stripControls(readable).replace(/\n$/, ''));
}

/** Prints a part of the readable result early. Under --json, only `show` prints. */
export function showProgress(readable: string): void {
  if (!isJson) show(undefined, readable);
}

/** Prints to stderr, so that stdout holds only the result. */
export function note(text: string): void {
  console.error(stripControls(text));
}

export function warn({ warnings = [] }: { warnings?: string[] }): void {
  for (const warning of warnings) note(`Warning: ${warning}`);
}

export function showError(error: string, code = 'error'): void {
  if (isJson) show({ code, error }, '');
  else note(`Error: ${error}`);
  process.exitCode = 1;
}

export function table(header: string[], rows: string[][]): string {
  const lines = [header, ...rows];
  const widths = header.map((_, column) =>
    lines.reduce((most, cells) => Math.max(most, cells[column]?.length ?? 0), 0),
  );
  return lines
    .map((cells) =>
      cells
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

/** The start of a text, on one line. */
export function abbreviate(text: string, length = 80): string {
  const line = text.replace(/\s+/g, ' ').trim();
  return line.length > length ? `${line.slice(0, length - 1)}…` : line;
}
