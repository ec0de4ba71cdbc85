import { Injectable } from '@nestjs/common';
import { chunks, encodeWrites, type Commit, type Write } from '#contracts';
import { batched, MAX_REQUEST_TEXT, Mesh, pause } from '#service';

/** The right to write to one partition. */
export interface Tenure {
  readonly partition: number;
  readonly epoch: number;
  readonly signal: AbortSignal;
  /** How many commits it has sent. */
  commits: number;
  /** How many of those state has confirmed. */
  stored: number;
  /** Called when state refuses a commit. */
  lose: () => void;
}

/** Group commit: all that is decided while one request is under way goes to state in the next. */
@Injectable()
export class Committer {
  /** Resolves, in the order of the calls, to whether the writes are on disk. */
  readonly commit = batched<{ tenure: Tenure; writes: Write[] }, boolean>(async (items) => {
    const all = new Map<Tenure, Write[]>();
    for (const { tenure, writes } of items) {
      const earlier = all.get(tenure);
      if (earlier) for (const write of writes) earlier.push(write);
      else all.set(tenure, writes);
    }
    const commits = [...all].flatMap(([tenure, writes]) => commitsOf(tenure, encodeWrites(writes)));
    for (const request of chunks(commits, ({ commit }) => commit.writes.length + 100, MAX_REQUEST_TEXT))
      await this.send(request);
    return items.map(({ tenure }) => !tenure.signal.aborted);
  });

  constructor(private readonly mesh: Mesh) {}

  /** Whether a failed request was applied is unknown, so it is sent until state says yes or no. */
  private async send(request: { tenure: Tenure; commit: Commit }[]): Promise<void> {
    for (;;) {
      const live = request.filter(({ tenure }) => !tenure.signal.aborted);
      if (live.length === 0) return;
      try {
        const commits = live.map(({ commit }) => commit);
        const applied = await this.mesh.bus.state('commit', commits);
        live.forEach(({ tenure, commit }, i) => (applied[i] ? (tenure.stored = commit.number) : tenure.lose()));
        return;
      } catch (error) {
        this.mesh.complain(error);
        await pause(50);
      }
    }
  }
}

/** Even no writes make a commit: an answer from the cache is right only while the partition is still ours. */
function commitsOf(tenure: Tenure, text: string): { tenure: Tenure; commit: Commit }[] {
  const { partition, epoch } = tenure;
  const commits = [];
  let start = 0;
  do {
    let end = start + MAX_REQUEST_TEXT;
    // Never between the halves of a surrogate pair.
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end -= 1;
    const commit = {
      partition,
      epoch,
      number: ++tenure.commits,
      writes: text.slice(start, end),
      more: end < text.length,
    };
    commits.push({ tenure, commit });
    start = end;
  } while (start < text.length);
  return commits;
}
