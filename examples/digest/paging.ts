// A task, a result, a step's value and the facts handed to a task may each be 256 KiB. This leaves room to spare.
const PAGE_BYTES = 96 * 1024;

/** Splits items, in order, into pages that fit one message. */
export function paginate<T>(items: T[]): T[][] {
  const pages: T[][] = [];
  let room = 0;
  for (const item of items) {
    const bytes = Buffer.byteLength(JSON.stringify(item)) + 1;
    if (bytes > room) {
      pages.push([]);
      room = PAGE_BYTES;
    }
    pages.at(-1)?.push(item);
    room -= bytes;
  }
  return pages;
}
