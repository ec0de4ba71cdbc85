import { useSyncExternalStore } from 'react';

/** A value that lives outside React. */
export class Store<T> {
  private readonly listeners = new Set<() => void>();

  constructor(private value: T) {}

  readonly get = (): T => this.value;

  set(value: T): void {
    if (value === this.value) return;
    this.value = value;
    for (const listener of this.listeners) listener();
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };
}

export const useStore = <T>(store: Store<T>): T => useSyncExternalStore(store.subscribe, store.get);

/** Outlasts the page, and is the same in every tab. */
export function remembered(name: string): Store<string | null> {
  const key = `handbrain.${name}`;
  const store = new Store<string | null>(null);
  try {
    store.set(localStorage.getItem(key));
  } catch {
    return store; // The browser blocks storage, so the value lasts as long as the page.
  }
  store.subscribe(() => {
    const value = store.get();
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, value);
  });
  addEventListener('storage', () => store.set(localStorage.getItem(key)));
  return store;
}
