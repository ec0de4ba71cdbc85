import type { SessionEvent } from '#contracts';

export const MOST_CHARACTERS = 200_000;
export const MOST_PASSAGES = 500;

/** What one run wrote without another coming between, or else a gap. */
export interface Passage {
  key: number;
  text: string;
  by?: { task_id: string; run_id: string | null; name: string | null; timestamp: string };
}

/** The latest output of a task and those below it, from the events of their tree. */
export class Transcript {
  passages: Passage[] = [];
  /** Whether earlier output was dropped. */
  cut = false;
  private readonly names = new Map<string, string | null>();
  private length = 0;
  private count = 0;

  constructor(taskId: string, name: string | null) {
    this.names.set(taskId, name);
  }

  add(event: SessionEvent): void {
    if (event.type === 'gap') this.append(event.detail);
    else if (event.type === 'output') {
      const { task_id, run_id, timestamp, text } = event;
      const name = this.names.get(task_id);
      if (name !== undefined) this.append(text, { task_id, run_id, name, timestamp });
    } else if ('parent_id' in event && this.names.has(event.parent_id ?? '')) {
      this.names.set(event.task_id, event.name ?? null);
    }
  }

  private append(text: string, by?: Passage['by']): void {
    const last = this.passages.at(-1);
    if (by && last?.by?.task_id === by.task_id && last.by.run_id === by.run_id) last.text += text;
    else this.passages.push({ key: this.count++, text, by });
    this.length += text.length;

    for (let [first] = this.passages; first; [first] = this.passages) {
      const excess = this.passages.length > MOST_PASSAGES ? Infinity : this.length - MOST_CHARACTERS;
      if (excess <= 0) return;
      this.cut = true;
      this.length -= Math.min(excess, first.text.length);
      first.text = first.text.slice(excess);
      if (first.text === '') this.passages.shift();
    }
  }
}
