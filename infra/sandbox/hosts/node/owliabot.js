// Runs one OwliaBot skill. Its argument is the skill's main file.
import { spawnSync } from 'node:child_process';
import { globSync, readFileSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { toReply, serve } from './serve.js';
import { ToolChannel } from './tool-channel.js';

const WORKSPACE = '/data';
const { SKILL_DIR } = process.env;
const entry = process.argv[2];

/** V8 gives no position with a module's syntax error, so each file is checked alone. */
function syntaxFault() {
  for (const file of [entry, ...globSync('**/*.{js,mjs}', { cwd: SKILL_DIR, exclude: ['node_modules'] })]) {
    const input = readFileSync(join(SKILL_DIR, file));
    const { stderr } = spawnSync(process.execPath, ['--input-type=module', '--check'], { input });
    const line = /^\[stdin\]:(\d+)/m.exec(stderr)?.[1];
    if (line) return { file, line: Number(line) };
  }
}

/** @param {Error} error */
function describeError(error) {
  const [, file, line] = new RegExp(`${SKILL_DIR}/([^:\\s]+):(\\d+)`).exec(error.stack) ?? [];
  if (file) return { file, line: Number(line) };
  return error instanceof SyntaxError ? syntaxFault() : undefined;
}

async function loadTools() {
  const module = await import(pathToFileURL(join(SKILL_DIR, entry))).catch((error) => {
    throw Object.assign(new Error(String(error)), { fault: describeError(Object(error)) });
  });
  const tools = module.tools ?? module.default?.tools;
  if (!tools) throw new Error('It has no export named tools.');
  return tools;
}

/** @param {string} path */
function inWorkspace(path) {
  const full = resolve(WORKSPACE, path);
  if (!full.startsWith(`${WORKSPACE}/`)) throw new Error(`${path} is outside the workspace.`);
  return full;
}

/** One call of a tool. Its result is held back until the calls that it made have ended. */
class Invocation {
  channel = new ToolChannel();
  #change = Promise.withResolvers();
  #result;

  /** @param {() => unknown} tool */
  start(tool) {
    const result = Promise.try(tool).then(toReply);
    const finish = () => {
      this.#result = result;
      this.#change.resolve();
    };
    result.then(finish, finish);
    return this.reply();
  }

  /**
   * @param {string} name
   * @param {unknown} args
   */
  callTool(name, args) {
    return new Promise((resolve) => {
      this.channel.request(String(name), args, ({ error, data, output, note, truncated }) =>
        resolve(
          error
            ? { success: false, error: error.message }
            : { success: true, data: data ?? output, ...(note && { note }), ...(truncated && { truncated }) },
        ),
      );
      this.#change.resolve();
    });
  }

  async reply() {
    for (;;) {
      this.#change = Promise.withResolvers();
      await setImmediate();
      if (this.channel.waiting.size > 0) return { calls: this.channel.takeUnsent() };
      if (this.#result) return this.#result;
      await this.#change.promise;
    }
  }
}

function createContext({ skill, tool, callId, user, session, secrets, readOnly }, invocation) {
  const userId = user ?? session ?? '';
  return {
    env: Object.fromEntries(secrets.map((name) => [name, process.env[name]])),
    fetch: (...request) => fetch(...request),
    meta: {
      skillName: skill,
      toolName: tool,
      callId,
      userId,
      channel: /^([^:]+):/.exec(userId)?.[1] ?? 'api',
    },
    workspace: WORKSPACE,
    readFile: async (path) => readFile(inWorkspace(path), 'utf8'),
    async writeFile(path, text) {
      if (readOnly) throw new Error('A tool at the level "read" may not write files.');
      await mkdir(dirname(inWorkspace(path)), { recursive: true });
      await writeFile(inWorkspace(path), text);
    },
    callTool: (name, args) => invocation.callTool(name, args),
    callSigner: (operation, params = {}) => invocation.callTool('callSigner()', { operation, params }),
    sendMessage: async (text) => console.log(text),
    // A call above the level "read" has been through approval before it runs.
    askConfirmation: async () => !readOnly,
  };
}

let current = new Invocation();

await serve({
  async describe() {
    const tools = await loadTools();
    return { data: Object.keys(tools).filter((name) => typeof tools[name] === 'function') };
  },
  load: () => loadTools().then(() => ({})),
  async call(request) {
    const tools = await loadTools();
    const invocation = (current = new Invocation());
    return invocation.start(() => tools[request.tool](request.args, createContext(request, invocation)));
  },
  piece({ text }) {
    current.channel.addPiece(text);
    return {};
  },
  step({ outcome }) {
    current.channel.settle(outcome);
    return current.reply();
  },
});
