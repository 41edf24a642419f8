// Holds one session's page between calls. Its argument is the path of Chromium.
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { chromium } from 'playwright-core';
import { stringifyStrictly } from '../hosts/node/json.js';
import { serve } from '../hosts/node/serve.js';
import { ACTIONS } from './actions.mjs';

const ACTION_MS = 10_000;
const NAVIGATION_MS = 45_000;
const QUIET_MS = 200;
const SETTLE_MS = 5000;
const MAX_NOTES = 3;
const MAX_QUOTED_CHARS = 200;
const CONNECTION_RESET = 'net::ERR_CONNECTION_RESET';
const READING_METHODS = ['GET', 'HEAD', 'OPTIONS'];
const ACTIONS_THAT_CHANGE = ['click', 'type', 'scroll', 'execute_js', 'back'];

const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-proxy-server',
];

let browser;
/** @typedef {import('playwright-core').Request} Request */
/** @type {{ context: import('playwright-core').BrowserContext, pending: Set<Request>, writes: Set<Request>, failures: string[], notes: Set<string>, navigations: Request[], dialogs: import('playwright-core').Dialog[], revision?: string }} */
let live;

const describeWrite = (request, outcome) =>
  `A ${request.method()} to ${request.url().slice(0, MAX_QUOTED_CHARS)} ${outcome}. It may not have taken effect.`;

/** Chromium shows a download and a form's validation message outside the page. */
async function watchBlockedActions(context, notes) {
  const quote = (text) => JSON.stringify(String(text).slice(0, MAX_QUOTED_CHARS));
  context.on('page', (page) =>
    page.on('download', (download) =>
      notes.add(`Downloads are off, so ${quote(download.suggestedFilename())} was not saved.`),
    ),
  );
  await context.exposeFunction('__reportInvalidField', (name, message) => {
    notes.add(`The field ${quote(name)} is invalid: ${quote(message)}. Its form may not have been sent.`);
  });
  await context.addInitScript(() =>
    globalThis.addEventListener(
      'invalid',
      ({ target }) =>
        globalThis.__reportInvalidField(target.name || target.id || target.type, target.validationMessage),
      { capture: true },
    ),
  );
}

async function open(cookies) {
  await live?.context.close().catch(() => undefined);
  if (!browser?.isConnected())
    browser = await chromium.launch({ executablePath: process.argv[2], args: FLAGS });
  const context = await browser.newContext({
    // Only pages get the proxy, so Chromium's own background requests go nowhere.
    proxy: { server: process.env.HTTP_PROXY },
    // Every certificate here is the gate's, which checks the real one.
    ignoreHTTPSErrors: true,
    acceptDownloads: false,
    viewport: { width: 1280, height: 800 },
  });
  context.setDefaultTimeout(ACTION_MS);
  context.setDefaultNavigationTimeout(NAVIGATION_MS);
  const pending = new Set();
  const writes = new Set();
  const failures = [];
  const notes = new Set();
  const navigations = [];
  const dialogs = [];
  context.on('request', (request) => {
    pending.add(request);
    if (!READING_METHODS.includes(request.method())) writes.add(request);
    if (request.isNavigationRequest()) navigations.push(request);
  });
  for (const event of ['requestfinished', 'requestfailed'])
    context.on(event, (request) => pending.delete(request));
  const endWrite = (request, fault) => {
    if (writes.delete(request) && fault) failures.push(describeWrite(request, `failed (${fault})`));
  };
  context.on('requestfailed', (request) => endWrite(request, request.failure()?.errorText));
  context.on('response', (response) => {
    // The gate answers in place of a site that it refused or could not reach.
    const refusal = response.headers()['skillyard-error'];
    endWrite(response.request(), refusal ?? (response.status() >= 400 && `HTTP ${response.status()}`));
  });
  context.on('dialog', (dialog) => {
    if (dialog.type() === 'beforeunload') return void dialog.accept().catch(() => undefined);
    dialogs.push(dialog);
    dialog.dismiss().catch(() => undefined);
  });
  await watchBlockedActions(context, notes);
  await context.addCookies(cookies);
  await context.newPage();
  live = { context, pending, writes, failures, notes, navigations, dialogs };
}

/** The newest tab, so that a link which opens one is followed. */
const currentPage = async () => live.context.pages().at(-1) ?? live.context.newPage();

/** Connections are cut when the call ends, so pending requests get time to finish. */
async function settle() {
  const deadline = Date.now() + SETTLE_MS;
  do await sleep(QUIET_MS);
  while (live.pending.size > 0 && Date.now() < deadline);
  live.pending.clear();
  const page = await currentPage();
  await waitUnlessCut(page, page.waitForLoadState('domcontentloaded'));
}

/** A navigation that is aborted, as by a download or a 204, leaves the page as it was. */
const isAborted = (request) => request.failure()?.errorText === 'net::ERR_ABORTED';

function isOfPage(request, page) {
  try {
    return request.frame() === page.mainFrame();
  } catch {
    // A request for a new tab has no frame until the tab opens.
    return false;
  }
}

const findNavigation = (page) => live.navigations.findLast((one) => isOfPage(one, page) && !isAborted(one));

function isCut(request) {
  const failure = request?.failure();
  if (!failure) return false;
  const response = request.existingResponse();
  // A reset that follows the head closely hides it. An error status with no body is also a failure to Chromium.
  return response ? response.status() < 400 : failure.errorText === CONNECTION_RESET;
}

/** Chromium fails or never finishes loading a page whose reply was cut. `checkNavigation` reports both. */
async function waitUnlessCut(page, loading) {
  const loaded = loading.then(
    () => true,
    (error) => error.message.includes(CONNECTION_RESET) || Promise.reject(error),
  );
  while (!(await Promise.race([loaded, sleep(QUIET_MS)]))) if (isCut(findNavigation(page))) return;
}

/** The status of the page's last navigation since the last check, if any. Throws if no site answered it. */
async function checkNavigation() {
  const request = findNavigation(await currentPage());
  live.navigations.length = 0;
  if (!request) return undefined;
  if (!request.existingResponse() && !request.failure()) {
    await Promise.race([request.response(), sleep(NAVIGATION_MS, null, { ref: false })]);
    await settle();
    // A late answer may have been a redirect.
    if (request.redirectedTo() || isAborted(request)) return checkNavigation();
  }
  if (isCut(request))
    throw new Error(`The page did not arrive whole: ${request.failure().errorText} at ${request.url()}`);
  const response = request.existingResponse();
  if (!response)
    throw new Error(`${request.failure()?.errorText ?? 'No answer in time'} at ${request.url()}`);
  if (response.headers()['skillyard-error']) throw new Error((await response.text()).trim());
  return response.status();
}

async function visit(url) {
  const page = await currentPage();
  await waitUnlessCut(page, page.goto(url, { waitUntil: 'domcontentloaded' }));
  await settle();
  return checkNavigation();
}

const describeDialog = (dialog) =>
  `The page's ${dialog.type()}() was dismissed: ${JSON.stringify(dialog.message().slice(0, MAX_QUOTED_CHARS))}.`;

/** A question that the action led to was answered with Cancel, so the action was not carried out. */
function checkDialogs(start) {
  const question = live.dialogs.slice(start).find((dialog) => dialog.type() !== 'alert');
  if (!question) return;
  live.dialogs.splice(live.dialogs.indexOf(question), 1);
  const answer = question.type() === 'confirm' ? 'true' : '"ANSWER"';
  throw new Error(
    `${describeDialog(question)} To answer it, run window.${question.type()} = () => ${answer} with execute_js, and repeat the action without url.`,
  );
}

/** What happened during the call that the page does not show. */
function takeNotes(actionNotes = []) {
  const notes = [
    ...actionNotes,
    ...live.notes,
    ...live.failures.splice(0),
    ...[...live.writes].map((request) =>
      describeWrite(request, 'had no answer when the call ended, and was cut'),
    ),
    ...live.dialogs.splice(0).map(describeDialog),
  ];
  live.notes.clear();
  live.writes.clear();
  if (notes.length > MAX_NOTES)
    return [...notes.slice(0, MAX_NOTES), `${notes.length - MAX_NOTES} more notes.`];
  return notes.length > 0 ? notes : undefined;
}

async function perform(request, restoredUrl) {
  const { action, url } = request;
  live.navigations.length = 0;
  const address = url || restoredUrl;
  const status = address && (await visit(address));
  const earlierDialogs = live.dialogs.length;
  const result = await ACTIONS[action](await currentPage(), request);
  // Thrown here, it fails the action and the session is still saved.
  stringifyStrictly(result);
  if (!ACTIONS_THAT_CHANGE.includes(action)) return { status, ...result };
  await settle();
  checkDialogs(earlierDialogs);
  return { status: status >= 400 ? status : ((await checkNavigation()) ?? status), ...result };
}

await serve({
  /** `saved` is the state after the last call. A page that missed that call is stale. */
  async act({ saved, revision, ...request }) {
    const isLive = browser?.isConnected() && live?.revision === saved?.revision;
    if (!isLive) await open(saved?.cookies ?? []);
    live.revision = revision;
    const result = await perform(request, isLive ? undefined : saved?.url).catch((error) => ({
      failure: stripVTControlCharacters(error.message).split('\n', 4).join('\n'),
    }));
    const page = await currentPage();
    const title = await page.title().catch(() => '');
    return {
      data: {
        ...result,
        notes: takeNotes(result.notes),
        restored: Boolean(saved) && !isLive,
        url: page.url(),
        title,
        cookies: await live.context.cookies(),
      },
    };
  },
});
