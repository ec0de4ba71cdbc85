import { unescape } from 'node:querystring';

export interface Node {
  host: string;
  port: number;
}

/** Several servers, from which the client learns where the primaries are. */
export interface Group {
  kind: 'sentinel' | 'cluster';
  nodes: Node[];
  /** What the sentinels call the primary. */
  name: string;
  username: string;
  password: string;
}

const GROUP = /^rediss?\+(sentinel|cluster):\/\/([^/]*@)?([^/@?#]+)\/?([^/?#]*)$/i;
const PORTS = { sentinel: 26379, cluster: 6379 };

export const usesTls = (url: string): boolean => /^rediss[:+]/i.test(url);

export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '');

/** Nothing, if the URL is not a well-formed one of Sentinel or Cluster. */
export function groupIn(url: string): Group | undefined {
  const [, word, login = '', hosts = '', name = ''] = GROUP.exec(url) ?? [];
  const kind = word?.toLowerCase() as Group['kind'] | undefined;
  const texts = hosts.split(',').map((host) => `redis://${login}${host.trim()}`);
  if (!kind || (kind === 'sentinel') !== Boolean(name) || !texts.every((text) => URL.canParse(text))) return undefined;
  const urls = texts.map((text) => new URL(text));
  const nodes = urls.map((one) => ({ host: hostOf(one), port: Number(one.port) || PORTS[kind] }));
  if (nodes.some(({ host }) => !host)) return undefined;
  const [{ username, password }] = urls as [URL];
  return { kind, nodes, name: unescape(name), username: unescape(username), password: unescape(password) };
}
