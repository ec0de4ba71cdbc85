import { estimateTokens } from 'handbrain';

/** After a paragraph, else after a sentence, else after a word, else anywhere. */
const BREAKS = [/(?<=\n)/, /(?<=[.!?] |[。！？])/, /(?<= )/, /(.{1,20})/u];

/** Cuts a text into parts of at most `limit` tokens, which together are the whole. */
export function split(text: string, limit: number): string[] {
  const parts: string[][] = [];
  let room = -1;
  for (const piece of piecesOf(text, limit, BREAKS)) {
    const tokens = estimateTokens(piece);
    if (tokens > room) {
      parts.push([]);
      room = limit;
    }
    parts.at(-1)?.push(piece);
    room -= tokens;
  }
  return parts.map((pieces) => pieces.join(''));
}

function piecesOf(text: string, limit: number, [where, ...finer]: RegExp[]): string[] {
  if (!where || estimateTokens(text) <= limit) return [text];
  return text.split(where).flatMap((piece) => piecesOf(piece, limit, finer));
}
