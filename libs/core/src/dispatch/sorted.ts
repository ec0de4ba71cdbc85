/** Must tell any two items apart, and must not change its mind while they are listed. */
export type Order<T> = (a: T, b: T) => number;

function placeOf<T>(list: T[], item: T, order: Order<T>): number {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (order(list[middle] as T, item) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function insert<T>(list: T[], item: T, order: Order<T>): void {
  list.splice(placeOf(list, item, order), 0, item);
}

/** The item must be in the list. */
export function remove<T>(list: T[], item: T, order: Order<T>): void {
  list.splice(placeOf(list, item, order), 1);
}
