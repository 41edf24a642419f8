import { Script } from 'node:vm';

const MAX_TEXT_CHARS = 1_000_000;
const MAX_LINKS = 200;

/** The first visible match. Without a selector, `text` finds the element by what it says. */
const target = (page, { selector, text }) =>
  (selector ? page.locator(selector) : page.getByText(text)).filter({ visible: true }).first();

async function readText(page, { selector, offset = 0 } = {}) {
  const whole = (await page.locator(selector || 'body').allInnerTexts()).join('\n');
  return { text: whole.slice(offset, offset + MAX_TEXT_CHARS), totalChars: whole.length };
}

const trimScript = (script) => script.trim().replace(/;$/, '');

function isValid(source) {
  try {
    return Boolean(new Script(source));
  } catch {
    return false;
  }
}

/** A script may be an expression, or the body of a function. */
function asExpression(script) {
  const expression = `(async () => (${trimScript(script)}\n))()`;
  // As statements, `{ a: 1 }` would be a block with a label.
  const readings = script.trimStart().startsWith('{') ? [expression, script] : [script, expression];
  return readings.find(isValid) ?? `(async () => {${script}\n})()`;
}

/** Runs in the page, since Playwright turns a Set or the like into `{}` on its way out. */
async function runScript({ source, text }) {
  let value = await globalThis.eval(source);
  // A script that is only a function is meant to be called, as in Playwright.
  if (typeof value === 'function' && String(value) === text) value = await value();
  const notes = new Set();
  const parts = new Set([value]);
  for (const part of parts) {
    if (Number.isInteger(part) && !Number.isSafeInteger(part))
      notes.add('The result holds an integer past 2^53, which the page may have rounded. Read it as text.');
    if (typeof part !== 'object' || part === null || ArrayBuffer.isView(part)) continue;
    try {
      const kind = Object.prototype.toString.call(part).slice('[object '.length, -1);
      if (kind === 'Object' || kind === 'Array') for (const member of Object.values(part)) parts.add(member);
      else if (!part.toJSON && Object.keys(part).length === 0)
        notes.add(`The result lacks the content of its ${kind}. Return arrays and plain objects.`);
    } catch {
      // A getter may throw, and so does another origin's window. Playwright leaves those out.
    }
  }
  return { value: value ?? null, notes: [...notes] };
}

async function screenshot(page, { selector, fullPage, file: path }) {
  await (selector ? target(page, { selector }).screenshot({ path }) : page.screenshot({ path, fullPage }));
  return { hasScreenshot: true };
}

/** @type {Record<string, (page: import('playwright-core').Page, request: object) => Promise<object | void>>} */
export const ACTIONS = {
  navigate: (page) => readText(page),
  screenshot,
  capture: screenshot,
  click: (page, request) => target(page, request).click(),
  back: async (page) => void (await page.goBack()),

  async type(page, { selector, text, submit }) {
    const field = target(page, { selector });
    // A label stands for its field.
    const control = await field.evaluateHandle((element) => element.control ?? element);
    const maxLength = await control.evaluate((element) => element.maxLength ?? -1);
    await field.fill(text);
    // The page may have moved on, and an editable element has no value.
    const entered = await control.evaluate((element) => element.value).catch(() => undefined);
    await control.dispose();
    if (maxLength >= 0 && text.length > maxLength && entered?.length <= maxLength)
      throw new Error(
        `The text was cut: the field takes ${maxLength} characters, and it has ${text.length}.`,
      );
    if (submit) await field.press('Enter');
    // The value is not quoted, since it may be a password.
    const isChanged = typeof entered === 'string' && entered !== text.replaceAll('\r\n', '\n');
    return { notes: isChanged ? ['The field changed the text: its value differs from what was typed.'] : [] };
  },

  async get_text(page, { selector, offset }) {
    if (selector) await page.locator(selector).first().waitFor({ state: 'attached' });
    return readText(page, { selector, offset });
  },

  async get_links(page, { selector }) {
    const links = await page
      .locator(selector || 'body')
      .locator('a[href], :scope[href]')
      .evaluateAll((anchors) =>
        anchors.map((a) => {
          // In SVG, `href` is an object. A page's own script may have replaced `URL`.
          const link = a.ownerDocument.createElementNS('http://www.w3.org/1999/xhtml', 'a');
          link.href = typeof a.href === 'string' ? a.href : a.getAttribute('href');
          return { text: a.textContent.replace(/\s+/g, ' ').trim(), url: link.href };
        }),
      );
    return { links: links.slice(0, MAX_LINKS), totalLinks: links.length };
  },

  async scroll(page, { direction }) {
    const value = await page.locator('html').evaluate((root, way) => {
      const view = root.ownerDocument.defaultView;
      const top = {
        up: view.scrollY - view.innerHeight,
        down: view.scrollY + view.innerHeight,
        top: 0,
        bottom: root.scrollHeight,
      }[way];
      view.scrollTo({ top, behavior: 'instant' });
      return { y: view.scrollY, height: root.scrollHeight };
    }, direction);
    return { value };
  },

  execute_js: (page, { script }) =>
    page.evaluate(runScript, { source: asExpression(script), text: trimScript(script) }),
};
