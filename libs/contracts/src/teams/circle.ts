/** The shortest way from a name back to itself, with that name at both ends, if there is one. */
export function circleThrough(start: string, next: (name: string) => string[]): string[] | undefined {
  const ways = new Map([[start, [start]]]);
  for (const [name, way] of ways) {
    for (const other of next(name)) {
      if (other === start) return [...way, start];
      if (!ways.has(other)) ways.set(other, [...way, other]);
    }
  }
  return undefined;
}
