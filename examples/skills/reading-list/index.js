const FILE = 'reading-list.json';

async function savedPages(context) {
  try {
    return JSON.parse(await context.readFile(FILE));
  } catch (error) {
    if (error.code === 'ENOENT') return [];
    throw error;
  }
}

export const tools = {
  async save({ url }, context) {
    const response = await context.fetch(url);
    if (!response.ok) return { success: false, error: `${url} answered HTTP ${response.status}.` };
    const title = /<title[^>]*>([^<]*)/i.exec(await response.text())?.[1].trim() ?? url;
    await context.writeFile(FILE, JSON.stringify([...(await savedPages(context)), { title, url }]));
    return { title };
  },

  list: async (_, context) => ({ pages: await savedPages(context) }),
};
