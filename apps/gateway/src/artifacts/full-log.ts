import type { TaskRef } from '#contracts';
import type { Backend } from '../backend.js';

/** The text of `{ input, items }`, a page at a time. */
export async function* fullLog(backend: Backend, task: TaskRef): AsyncGenerator<string> {
  let page = await backend.state('log', { ...task, after: 0 });
  const items = (): string[] => page.items.map((item) => JSON.stringify(item));
  const { input, spilled } = page;
  yield `${JSON.stringify({ input, spilled }).slice(0, -1)},"items":[${items().join()}`;
  while (page.next_cursor !== null) {
    page = await backend.state('log', { ...task, after: Number(page.next_cursor) });
    yield ['', ...items()].join();
  }
  yield ']}';
}
