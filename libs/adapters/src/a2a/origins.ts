import { isOwn, type Endpoint } from '../outside/fetch.js';

// A remote must not aim a worker at what only the worker can reach.

const ITSELF = ['localhost', '127.0.0.1', '[::1]', '0.0.0.0'];

const portOf = ({ port, protocol }: URL): string => port || (protocol === 'https:' ? '443' : '80');
const isLoopback = ({ hostname }: URL): boolean => ITSELF.includes(hostname) || /^127(\.\d+){3}$/.test(hostname);

/** Many servers give the address that they listen on, and mean the one at which they were reached. */
export function meantBy(named: string, endpoint: Endpoint): URL {
  const [url, home] = [new URL(named), new URL(endpoint.url)];
  if (!ITSELF.includes(url.hostname) || portOf(url) !== portOf(home)) return url;
  return Object.assign(url, { protocol: home.protocol, hostname: home.hostname, port: home.port });
}

/** Those of a card's interfaces that may be called. It throws if there are none. */
export function callable<T extends { url: string }>([first, ...rest]: [T, ...T[]], endpoint: Endpoint): T[] {
  const all = [first, ...rest].map((one) => ({ ...one, url: meantBy(one.url, endpoint).href }));
  const own = all.filter(({ url }) => isOwn(endpoint, new URL(url).origin));
  if (own.length > 0) return own;
  if (isLoopback(new URL(endpoint.url))) return all;
  throw new Error(`it names another origin. If that is right, ${howToAllow(new URL(first.url).origin)}`);
}

export const howToAllow = (origin: string): string => `write a2a: { url: ..., origins: ["${origin}"] }`;
