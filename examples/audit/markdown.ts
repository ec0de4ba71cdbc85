import { readdir, readFile, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { unescape } from 'node:querystring';
import MarkdownIt from 'markdown-it';
import { z } from 'zod';

export const link = z.object({ file: z.string(), target: z.string() });
export type Link = z.infer<typeof link>;

const parser = new MarkdownIt();
const tokensOf = async (path: string): Promise<ReturnType<typeof parser.parse>> =>
  parser.parse(await readFile(path, 'utf8'), {});

/** The links and images that lead to local files, in all Markdown but that in hidden folders and `node_modules`. */
export async function linksIn(folder: string, inner = ''): Promise<Link[]> {
  const links: Link[][] = [];
  for (const entry of await readdir(join(folder, inner), { withFileTypes: true })) {
    const file = join(inner, entry.name);
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    if (entry.isDirectory()) links.push(await linksIn(folder, file));
    if (!entry.isFile() || !file.endsWith('.md')) continue;
    const inline = (await tokensOf(join(folder, file))).flatMap(({ children }) => children ?? []);
    const targets = inline.flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? []).map(String);
    links.push(targets.filter((target) => !/^([a-z][\w+.-]*:|\/\/)/i.test(target)).map((target) => ({ file, target })));
  }
  return links.flat();
}

/** As GitHub names them. */
async function anchorsIn(path: string): Promise<Set<string>> {
  const tokens = await tokensOf(path);
  const anchors = new Set<string>();
  for (const { children } of tokens.filter((_, i) => tokens[i - 1]?.type === 'heading_open')) {
    const title = children?.map(({ content }) => content).join('') ?? '';
    const slug = title
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\p{N} _-]/gu, '')
      .replaceAll(' ', '-');
    let anchor = slug;
    for (let nth = 1; anchors.has(anchor); nth++) anchor = `${slug}-${nth}`;
    anchors.add(anchor);
  }
  return anchors;
}

export async function faultOf(folder: string, { file, target }: Link): Promise<string | undefined> {
  const [name = '', anchor] = target
    .replace(/\?[^#]*/, '')
    .split('#')
    .map((part) => unescape(part));
  const path = name === '' ? join(folder, file) : join(folder, name.startsWith('/') ? '' : dirname(file), name);
  const found = await stat(path).catch(() => undefined);
  if (!found) return 'no such file';
  if (!anchor || !found.isFile() || !path.endsWith('.md')) return undefined;
  return (await anchorsIn(path)).has(anchor.toLowerCase()) ? undefined : 'no such heading';
}
