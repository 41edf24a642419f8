import { MIB, type Bundle } from '#shared/contracts';
import { filterFiles, decodeText, type File } from './files.js';

const SEARCHED_BYTES = { each: MIB, all: 4 * MIB };

export const hasShebang = (content: Uint8Array): boolean =>
  decodeText(content.subarray(0, 5)).startsWith('#!');

/** Among a skill's scripts, `test_connection.py` is one more script, unless there is a `connection.py` to test. */
export function isTestSuite(files: Bundle, path: string): boolean {
  const tested = path.replace(/(?<=^|\/)test_(?=[^/]+\.py$)|_test(?=\.py$)/, '');
  if (tested === path) return /\.test\.[cm]?js$/.test(path);
  return !/^scripts\/[^/]+$/.test(path) || files.has(tested);
}

/** Cuts files to what can be searched in a moment. Those nearest the top come first, before any vendored ones. */
export function truncateForSearch(files: File[]): File[] {
  const pathDepth = ({ path }: File): number => path.split('/').length;
  let left = SEARCHED_BYTES.all;
  return files
    .toSorted((a, b) => pathDepth(a) - pathDepth(b))
    .map(({ path, content }) => {
      const start = content.subarray(0, Math.min(left, SEARCHED_BYTES.each));
      left -= start.length;
      return { path, content: start };
    });
}

/** Source files and scripts, tests aside, cut by `truncateForSearch`. */
export function codeFiles(files: Bundle): File[] {
  return truncateForSearch(
    filterFiles(files, /./).filter(
      ({ path, content }) =>
        (/\.(py|[cm]?[jt]s|sh|bash)$/i.test(path) || hasShebang(content)) &&
        !/(^|\/)(tests?\/|conftest\.py$)|\.test\.[cm]?ts$/i.test(path) &&
        !isTestSuite(files, path),
    ),
  );
}

export function warnAboutUnsearched(files: Bundle): string[] {
  const cut = codeFiles(files).find(({ path, content }) => content.length !== files.get(path)?.length);
  return cut
    ? [`Its code is too long to search whole for hosts and secrets, starting with ${cut.path}.`]
    : [];
}
