import { INPUT, must, parseSource, partAt, refToPart, Refusal, spilledIn, treeField } from '#contracts';
import type { Source, Sources, TaskRecord } from '#contracts';
import { childNamed } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { termsOf } from '../tasks/tasks.js';

/** A value, and the paths in it at which a reference stands in. */
interface Taken {
  value: unknown;
  spilled: string[][];
}

const startsWith = (path: string[], start: string[]): boolean => start.every((key, i) => path[i] === key);

function whole(d: Draft, planned: Readonly<TaskRecord>, name: string): Taken {
  const [field, holder] =
    name === INPUT
      ? ['input', termsOf(d, planned)]
      : ['result', must(d.tree, treeField.output(childNamed(d, planned, name)?.task_id ?? ''))];
  return {
    value: partAt(holder, [field]) ?? null,
    spilled: spilledIn(holder, field).map((path) => path.split('/').slice(1)),
  };
}

function takeOne(d: Draft, planned: Readonly<TaskRecord>, source: Source): Taken {
  const { name, path } = parseSource(source);
  const { value, spilled } = whole(d, planned, name);
  // The rules cannot look into an artifact, so whoever fetches it follows the rest of the path.
  const far = spilled.find((start) => startsWith(path, start));
  if (far) return { value: refToPart(String(partAt(value, far)), path.slice(far.length)), spilled: [[]] };
  const part = partAt(value, path);
  if (part === undefined) {
    const lack = `has no "${path.join('.')}"`;
    if (name === INPUT) throw new Refusal('invalid_request', `The input ${lack}`);
    const cure = `Rework of task ${childNamed(d, planned, name)?.task_id ?? ''} takes the plan up again`;
    throw new Refusal('invalid_request', `The result of "${name}" ${lack}. ${cure}`);
  }
  return { value: part, spilled: spilled.filter((one) => startsWith(one, path)).map((one) => one.slice(path.length)) };
}

/** The value that the sources name, which will stand in `field`. Fields are added to those of `base`. */
export function take(
  d: Draft,
  planned: Readonly<TaskRecord>,
  sources: Sources,
  field: string,
  base?: unknown,
): { value: unknown; spilled: string[] } {
  const placed = (place: string, { spilled }: Taken): string[] => spilled.map((path) => [place, ...path].join('/'));
  if (typeof sources === 'string') {
    const taken = takeOne(d, planned, sources);
    return { value: taken.value, spilled: placed(field, taken) };
  }
  const fields = Object.entries(sources).map(([key, source]) => [key, takeOne(d, planned, source)] as const);
  return {
    value: { ...(base as object), ...Object.fromEntries(fields.map(([key, { value }]) => [key, value])) },
    spilled: fields.flatMap(([key, taken]) => placed(`${field}/${key}`, taken)),
  };
}
