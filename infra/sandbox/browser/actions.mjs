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

/** A script may be an expression, or the body of a function. */
function asExpression(script) {
  try {
    new Script(script);
    return script;
  } catch {
    return `(async () => {${script}\n})()`;
  }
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
    const maxLength = await field.evaluate((element) => (element.control ?? element).maxLength ?? -1);
    await field.fill(text);
    if (maxLength >= 0 && text.length > maxLength && (await field.inputValue()).length <= maxLength)
      throw new Error(
        `The text was cut: the field takes ${maxLength} characters, and it has ${text.length}.`,
      );
    if (submit) await field.press('Enter');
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
        anchors.map((a) => ({ text: a.textContent.replace(/\s+/g, ' ').trim(), url: String(a.href) })),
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

  execute_js: async (page, { script }) => ({ value: (await page.evaluate(asExpression(script))) ?? null }),
};
