// The team's work, which is the same for every contestant. Each child returns its part, so the whole is the input.
const CHILDREN = 4;

export function split({ text }) {
  const size = Math.ceil(text.length / CHILDREN);
  return Array.from({ length: CHILDREN }, (_, nth) => ({ nth, text: text.slice(nth * size, (nth + 1) * size) }));
}

export function review(result, part) {
  if (result.text !== part.text) throw new Error(`Part ${part.nth} came back as ${JSON.stringify(result)}`);
  return result;
}

export const join = (results) => ({ text: results.map(({ text }) => text).join('') });
