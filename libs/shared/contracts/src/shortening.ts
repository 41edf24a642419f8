/** Text past `maxChars` becomes an ellipsis. */
export function shorten(text: string, maxChars: number): string {
  return text.length > maxChars ? `${text.slice(0, maxChars).toWellFormed()}…` : text;
}

/** Such as `a, b and 3 more`. */
export function listFirst(names: string[], count: number, total = names.length): string {
  const rest = total - count;
  return names.slice(0, count).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}
