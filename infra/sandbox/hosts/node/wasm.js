// Runs one FERAL WebAssembly skill, in a fresh instance for each call. Its argument is the module's file.
import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { WASI } from 'node:wasi';
import { toReply, serve } from './serve.js';
import { send, Store } from './wasm-services.js';

const PAGE_BYTES = 65536;
const MAX_PAGES = 1024;
/** Where the host ABI puts a parameter's value. */
const PARAMETER_OFFSET = PAGE_BYTES;
const ABSENT = -1;

/**
 * Keeps the digits of an integer that a number cannot hold.
 * @param {string} json
 */
function parseExactly(json) {
  return JSON.parse(json, (_, value, { source = '' }) =>
    /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? JSON.rawJSON(source) : value,
  );
}

/** @param {string} text */
function parsed(text) {
  try {
    return parseExactly(text);
  } catch {
    return text;
  }
}

/**
 * Answers in the envelope of FERAL's own HTTP runner.
 * @param {string} request A URL, or JSON with `url`, `method`, `headers` and `body`.
 */
function answerRequest(request) {
  try {
    const { body, ...rest } = URL.canParse(request) ? { url: request } : parseExactly(request);
    const reply = send({
      ...rest,
      body: body == null || typeof body === 'string' ? (body ?? undefined) : JSON.stringify(body),
    });
    const error = reply.status >= 400 ? `HTTP ${reply.status}` : null;
    if (!isUtf8(reply.body)) {
      const cause = error ?? `HTTP ${reply.status}, but the reply is not UTF-8. http_get gives its bytes.`;
      return { success: false, status_code: reply.status, data: null, error: cause };
    }
    return {
      success: reply.status < 300,
      status_code: reply.status,
      data: parsed(String(reply.body)),
      error,
    };
  } catch (error) {
    return { success: false, status_code: 0, data: null, error: error.message };
  }
}

/** The body of a successful reply, and otherwise JSON with an `error`, as FERAL's host gives. */
function fetchBody(request) {
  try {
    const { status, body } = send(request);
    if (status >= 400) throw new Error(`HTTP ${status}`);
    return body;
  } catch (error) {
    return Buffer.from(JSON.stringify({ error: error.message }));
  }
}

/** Unwinds a module that calls WASI's `proc_exit`, which would otherwise end this process. */
class Exit extends Error {
  /** @param {number} code */
  constructor(code) {
    super(`The module exited with code ${code}.`);
    this.code = code;
  }
}

/** One instance of the module. The template ABI passes JSON through `allocate`; the host ABI uses imports. */
class Run {
  /**
   * @param {WebAssembly.Module} module
   * @param {Record<string, unknown>} args
   * @param {string} skill
   */
  constructor(module, args, skill) {
    this.args = args;
    this.store = new Store(skill);
    /** What `feral_read_result` gives. */
    this.held = Buffer.alloc(0);
    const wanted = WebAssembly.Module.imports(module);
    const { minimum = 1, maximum = MAX_PAGES } = wanted.find(({ kind }) => kind === 'memory')?.type ?? {};
    const memory = new WebAssembly.Memory({ initial: minimum, maximum: Math.min(maximum, MAX_PAGES) });
    // No folders and no environment: only clocks, randomness and printing.
    const wasi = new WASI({ version: 'preview1' });
    const proc_exit = (code) => {
      throw new Exit(code);
    };
    const functions = { ...this.#functions(wanted), memory };
    const imports = {
      env: functions,
      feral: functions,
      wasi_snapshot_preview1: { ...wasi.wasiImport, proc_exit },
    };
    const instance = new WebAssembly.Instance(module, imports);
    this.exports = instance.exports;
    this.memory = this.exports.memory ?? memory;
    this.usesTemplateAbi = 'allocate' in this.exports && !wanted.some((item) => item.module === 'feral');
    wasi.finalizeBindings(instance, { memory: this.memory });
    this.exports._initialize?.();
  }

  /** @param {string} tool */
  findEntry(tool) {
    const names = this.usesTemplateAbi ? [tool, 'execute'] : [tool, 'execute', '_start', 'main', 'run'];
    return names.map((name) => this.exports[name]).find((entry) => typeof entry === 'function');
  }

  /** @param {string} tool */
  call(tool) {
    if (!this.usesTemplateAbi) {
      try {
        this.findEntry(tool)();
      } catch (error) {
        if (!(error instanceof Exit) || error.code !== 0) throw error;
      }
      return { data: this.result };
    }
    const input = Buffer.from(JSON.stringify(this.args));
    const pointer = this.exports.allocate(input.length);
    this.#bytes(pointer, input.length).set(input);
    const packed = BigInt.asUintN(64, BigInt(this.findEntry(tool)(pointer, input.length)));
    const text = this.#text(Number(packed & 0xffffffffn), Number(packed >> 32n));
    try {
      return toReply(parseExactly(text));
    } catch (error) {
      return { error: `The skill returned something that is not JSON: ${error.message}` };
    }
  }

  #bytes(pointer, length) {
    return new Uint8Array(this.memory.buffer, pointer >>> 0, length >>> 0);
  }

  #text(pointer, length) {
    return new TextDecoder('utf8', { fatal: true }).decode(this.#bytes(pointer, length));
  }

  #placeParameter(name) {
    if (!Object.hasOwn(this.args, name)) return 0;
    const value = this.args[name];
    return this.#placeWithoutLength(
      Buffer.from(typeof value === 'string' ? value : JSON.stringify(value)),
      name,
    );
  }

  #placeWithoutLength(bytes, name) {
    if (bytes.includes(0))
      throw new Error(`${name} holds a zero byte, which the module would take for its end.`);
    return this.#place(bytes);
  }

  #place(value) {
    const bytes = Buffer.concat([value, Buffer.of(0)]);
    const lacking = PARAMETER_OFFSET + bytes.length - this.memory.buffer.byteLength;
    if (lacking > 0) this.memory.grow(Math.ceil(lacking / PAGE_BYTES));
    this.#bytes(PARAMETER_OFFSET, bytes.length).set(bytes);
    return PARAMETER_OFFSET;
  }

  #hold(bytes) {
    this.held = bytes ?? Buffer.alloc(0);
    return bytes?.length ?? ABSENT;
  }

  /** FERAL names these imports, and leaves their calling convention open or does not link them. */
  #services(wanted) {
    // An import that is declared with two results also gets the length.
    const place = (name, bytes) => {
      const { results = [] } = wanted.find((item) => item.name.endsWith(name))?.type ?? {};
      return results.length === 2
        ? [this.#place(bytes), bytes.length]
        : this.#placeWithoutLength(bytes, `The reply to ${name}`);
    };
    const services = {
      http: (pointer, length) =>
        this.#hold(Buffer.from(JSON.stringify(answerRequest(this.#text(pointer, length))))),
      http_get: (pointer, length) => place('http_get', fetchBody({ url: this.#text(pointer, length) })),
      http_post: (pointer, length, ...body) =>
        place('http_post', fetchBody({ url: this.#text(pointer, length), body: this.#bytes(...body) })),
      read_result: (pointer, length) => this.held.copy(this.#bytes(pointer, length)),
      store_get: (pointer, length) => this.#hold(this.store.get(this.#bytes(pointer, length))),
      store_set: (pointer, length, ...value) =>
        void this.store.set(this.#bytes(pointer, length), this.#bytes(...value)),
    };
    return Object.entries(services).flatMap(([name, service]) => [
      [name, service],
      [`feral_${name}`, service],
    ]);
  }

  #functions(wanted) {
    const log = (pointer, length) => console.log(Buffer.from(this.#bytes(pointer, length)).toString());
    return {
      ...Object.fromEntries(this.#services(wanted)),
      log,
      feral_log: log,
      get_param: (pointer, length) => this.#placeParameter(this.#text(pointer, length)),
      set_result: (pointer, length) => void (this.result = parsed(this.#text(pointer, length))),
      // AssemblyScript's strings are UTF-16, after their length in bytes.
      abort: (message, _file, line) => {
        const length = message && Buffer.from(this.#bytes(message - 4, 4)).readUInt32LE();
        const cause = Buffer.from(this.#bytes(message, length)).toString('utf16le');
        throw new Error(`The module aborted at line ${line}. ${cause}`.trim());
      },
      seed: Math.random,
    };
  }
}

let compiled;
const module = () =>
  (compiled ??= new WebAssembly.Module(readFileSync(join(process.env.SKILL_DIR, process.argv[2]))));

await serve({
  describe({ tools }) {
    const run = new Run(module(), {}, '');
    return { data: tools.filter((tool) => run.findEntry(tool)) };
  },
  load: () => module() && {},
  call: ({ skill, tool, args }) => new Run(module(), args, skill).call(tool),
});
