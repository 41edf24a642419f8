/** The named parts of a form, or none if it is not a form. A form may have a million parts, so this runs on a thread. */
export async function readFormParts(input: {
  bytes: Uint8Array;
  contentType: string;
  names: string[];
}): Promise<Map<string, Uint8Array>> {
  const response = new Response(new Uint8Array(input.bytes), {
    headers: { 'content-type': input.contentType },
  });
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- It warns of unbounded bodies, and this one is bounded.
  const form = await response.formData().catch(() => undefined);
  const parts = new Map<string, Uint8Array>();
  for (const name of input.names) {
    const value = form?.get(name);
    if (value) parts.set(name, new Uint8Array(await new Blob([value]).arrayBuffer()));
  }
  return parts;
}
