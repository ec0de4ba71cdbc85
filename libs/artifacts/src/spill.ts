import { json } from 'node:stream/consumers';
import {
  assertFits,
  chunks,
  estimateTokens,
  isArtifactFault,
  jsonBytes,
  MAX_VALUE_BYTES,
  Refusal,
  spilledAt,
  unspill,
} from '#contracts';
import type { ContextPackage, Overflow, Spilled, Terms } from '#contracts';
import type { Artifacts } from './artifacts.js';

/** What the lists leave of the cap, for the references that stand in for everything else. */
const ROOM_FOR_REFERENCES = 1024;
const REFERENCE_BYTES = 200;

/** Keeps what one task hands on within the cap. What exceeds it is stored as an artifact, and never cut off. */
export class Spill {
  constructor(
    private readonly artifacts: Artifacts,
    private readonly taskId: string,
    private readonly cap: number,
  ) {}

  async terms(terms: Terms, what: string): Promise<Terms> {
    if (this.fits(terms)) return terms;
    const { fitted, values } = await this.fit(
      terms,
      ['input', 'goal', 'scope'],
      ['known_facts', 'pending_items', 'references'],
    );
    // The rest of a list stays a reference, for the handler to read if it needs it.
    if (values.length > 0) fitted.spilled = values;
    assertFits(fitted, what);
    return values.includes('input') ? { ...fitted, input_tokens: estimateTokens(terms.input) } : fitted;
  }

  async package(payload: ContextPackage): Promise<ContextPackage & Spilled> {
    if (this.fits(payload)) return payload;
    const { fitted, values, overflows } = await this.fit(
      payload,
      ['result'],
      ['key_reasoning', 'sources', 'open_questions'],
    );
    // All of it is fetched, so that no doubt goes unseen.
    return { ...fitted, ...spilledAt([...values, ...overflows]) };
  }

  /** A step's value is no part of anyone's context, so it need only fit a message. */
  async value(value: unknown): Promise<{ value: unknown } & Spilled> {
    return jsonBytes(value) <= MAX_VALUE_BYTES ? { value } : { value: await this.store(value), spilled: ['value'] };
  }

  fits(whole: object): boolean {
    return jsonBytes(whole) <= this.cap;
  }

  /** Puts the spilled values back, in the object given. */
  fetch(whole: Spilled): Promise<void> {
    return unspill(whole, (ref) => this.read(ref));
  }

  /** As `fetch`, but a value that is missing or damaged becomes `{ ref, error }`. */
  fetchWhatIsLeft(whole: Spilled): Promise<void> {
    return unspill(whole, (ref) =>
      this.read(ref).catch((error: unknown) => {
        if (error instanceof Refusal && isArtifactFault(error)) return { ref, error: error.message };
        throw error;
      }),
    );
  }

  private async read(ref: string): Promise<unknown> {
    return json((await this.artifacts.open(ref)).chunks());
  }

  /** A list keeps the items that fit its share, and then a reference to the rest. A value goes whole. */
  private async fit<T extends object>(
    whole: T,
    values: (keyof T & string)[],
    lists: (keyof T & string)[],
  ): Promise<{ fitted: T; values: string[]; overflows: string[] }> {
    const fitted: Record<keyof T, unknown> = { ...whole };
    const sizeOf = (fields: (keyof T)[]): number => fields.reduce((sum, field) => sum + jsonBytes(fitted[field]), 0);
    const room = this.cap - ROOM_FOR_REFERENCES;
    const share = room / lists.length;
    const overflows: string[] = [];
    for (const field of lists.toSorted((a, b) => sizeOf([b]) - sizeOf([a]))) {
      if (sizeOf(lists) <= room) break;
      const items = fitted[field] as unknown[];
      const [head = []] = chunks(items, (item) => jsonBytes(item) + 1, share - REFERENCE_BYTES);
      const kept = jsonBytes(head) <= share - REFERENCE_BYTES + 1 ? head : [];
      const rest: Overflow = { ref: await this.store(items.slice(kept.length)), more: items.length - kept.length };
      fitted[field] = [...kept, rest];
      overflows.push(`${field}/${kept.length}`);
    }
    const paths: string[] = [];
    for (const field of values.toSorted((a, b) => sizeOf([b]) - sizeOf([a]))) {
      if (sizeOf([...values, ...lists]) <= this.cap - REFERENCE_BYTES) break;
      fitted[field] = await this.store(fitted[field]);
      paths.push(field);
    }
    return { fitted: fitted as T, values: paths, overflows };
  }

  private async store(value: unknown): Promise<string> {
    const options = { task_id: this.taskId, media_type: 'application/json' };
    return (await this.artifacts.write([Buffer.from(JSON.stringify(value))], options)).ref;
  }
}
