// The host puts each parameter at offset 65536. `memoryBase` in asconfig.json keeps our own data clear of it.

@external('feral', 'get_param')
declare function getParam(name: ArrayBuffer, length: i32): usize;

@external('feral', 'set_result')
declare function setResult(json: ArrayBuffer, length: i32): void;

/** A string as it is, anything else as JSON, and "" if it was not given. */
export function param(name: string): string {
  const encoded = String.UTF8.encode(name);
  const value = getParam(encoded, encoded.byteLength);
  if (!value) return '';
  let length: usize = 0;
  while (load<u8>(value + length)) length++;
  return String.UTF8.decodeUnsafe(value, length);
}

export function answer(json: string): void {
  const encoded = String.UTF8.encode(json);
  setResult(encoded, encoded.byteLength);
}
