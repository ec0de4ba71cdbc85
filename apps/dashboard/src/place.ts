import { Store, useStore } from './store.js';

// Where the reader is, as `#/tasks/ID?tab=runs`. All that chooses what a page shows is in it, so a link can be shared.

export type Params = Record<string, string | number | boolean | null | undefined>;

export interface Place {
  path: string;
  params: Partial<Record<string, string>>;
}

function read(): Place {
  const [, path = '', search] = /^#(\/[^?]*)?(?:\?(.*))?$/.exec(location.hash) ?? [];
  return { path: path || '/', params: Object.fromEntries(new URLSearchParams(search)) };
}

const place = new Store(read());
addEventListener('hashchange', () => place.set(read()));

export const usePlace = (): Place => useStore(place);

/** Leaves out what is empty or false. */
export function searchOf(params: Params = {}): string {
  const set = Object.entries(params).filter(([, value]) => value || value === 0);
  const search = new URLSearchParams(set.map(([name, value]) => [name, String(value)])).toString();
  return search && `?${search}`;
}

/** The `href` of a page. */
export const linkTo = (path: string, params?: Params): string => `#${path}${searchOf(params)}`;

export const linkToTask = (taskId: string, params?: Params): string =>
  linkTo(`/tasks/${encodeURIComponent(taskId)}`, params);

/** The `href` of this page with some parameters changed. A list's `cursor` holds only for the filters that gave it. */
export const linkWith = (changes: Params): string =>
  linkTo(place.get().path, { ...place.get().params, cursor: null, ...changes });

/** With `replace`, Back skips the present place: for typing, and for moving a selection. */
export function go(href: string, { replace = false } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', href);
  place.set(read());
}

export const setParams = (changes: Params, how?: { replace?: boolean }): void => go(linkWith(changes), how);
