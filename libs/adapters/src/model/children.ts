import type { ChildSpec } from '#contracts';
import type { Context, Draft } from '#sdk';
import { digest } from './names.js';

interface Child {
  /** Its name in the mesh. */
  name: string;
  /** Left out while a call for it is under way. */
  draft?: Draft;
  accepted?: true;
}

/** The tasks that a model has delegated, by its names for them. */
export class Children {
  private readonly known = new Map<string, Child>();

  constructor(private readonly ctx: Context) {}

  get unreviewed(): string[] {
    return [...this.known].filter(([, { draft, accepted }]) => draft?.output && !accepted).map(([name]) => name);
  }

  async delegate(name: string, given: ChildSpec): Promise<object> {
    if (this.known.has(name)) throw new Error(`There is a task "${name}" already. Choose another name.`);
    const spec = { ...given, depends_on: given.depends_on?.map((other) => this.acceptedAs(other)) };
    const child: Child = { name };
    this.known.set(name, child);
    try {
      const id = digest(spec);
      if ((await this.first(`task ${name}`, id)) !== id) child.name = `${name} ${id}`;
      child.draft = await this.ctx.delegate(child.name, spec);
      return viewOf(child.draft);
    } catch (error) {
      this.known.delete(name);
      throw error;
    }
  }

  /** Accepts the latest version or, given a reason, sends it back. */
  async review(name: string, reason: string | null): Promise<object> {
    const child = this.known.get(name);
    if (!child) throw new Error(`You have delegated no task "${name}"`);
    const { draft } = child;
    if (!draft) throw new Error(`"${name}" has not come back yet`);
    if (draft.state !== 'submitted') throw new Error(`"${name}" has no result. Delegate again, under another name.`);
    if (reason === null && draft.unmet) throw new Error(`"${name}" misses its criteria: ${draft.unmet.join('; ')}`);

    child.draft = undefined;
    try {
      const verdict = await this.first(`review ${child.name} ${draft.output.version}`, reason);
      if (verdict !== null) {
        child.draft = await draft.rework(verdict);
        const note = verdict === reason ? undefined : `You had already sent it back, with the reason: ${verdict}`;
        return { note, ...viewOf(child.draft) };
      }
      await draft.accept();
      child.accepted = true;
      if (reason !== null) throw new Error(`You have already accepted "${name}". Delegate again, under another name.`);
      return { state: 'accepted' };
    } finally {
      child.draft ??= draft;
    }
  }

  /** A task that waited for an acceptance would keep the model from ever giving it. */
  private acceptedAs(name: string): string {
    const child = this.known.get(name);
    if (!child?.accepted) throw new Error(`It can depend only on tasks accepted in an earlier reply, not on "${name}"`);
    return child.name;
  }

  /**
   * The mesh knows a child by its name, and a rework by its number. After a retry the model may mean something else
   * by either, so this stores what was meant first, and gives that.
   */
  private first<T>(name: string, meant: T): Promise<T> {
    return this.ctx.step(name, () => meant);
  }
}

/** The result comes last, so that what is cut from a long one is never its doubts. */
function viewOf(draft: Draft): object {
  // A retry counts the runs on, and the same failure must read the same.
  if (!draft.output) return { state: draft.state, reason: draft.reason.message.replace(/^Run \d+/, 'It') };
  const { confidence, open_questions, sources, key_reasoning, result } = draft.output;
  return { state: draft.state, unmet: draft.unmet, confidence, open_questions, sources, key_reasoning, result };
}
