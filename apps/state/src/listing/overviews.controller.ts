import { Controller, UseFilters } from '@nestjs/common';
import { MessagePattern } from '@nestjs/microservices';
import { asksOf, chunks, index, MAX_QUESTIONS, must, partitionOf, questionView, rootOf, seesAll } from '#contracts';
import { sessionKey, sessionKeyOf, standingOf, subjects, treeField, wordOf } from '#contracts';
import type { In, Out, Outline, Question, Records } from '#contracts';
import { inEveryPartition, keys } from '../keys.js';
import { OutageFilter } from '../outage.filter.js';
import { Store } from '../store.js';
import { Trees } from '../trees.js';

/** Their order is by a time that no index has, so each is read. */
const MAX_OUTLINES = 10_000;
const STEP = 200;

/** A question's id ends in its number, which counts across the tree. */
const numberOf = ({ question_id }: Question): number => Number(/\d+$/.exec(question_id)?.[0]);

const changedAt = (records: Records, rootId: string): number =>
  Math.max(must(records, treeField.task(rootId)).since, records.get(treeField.tally)?.changed_at ?? 0);

/** Trees, each as if it were one task. */
@Controller()
@UseFilters(OutageFilter)
export class OverviewsController {
  constructor(
    private readonly store: Store,
    private readonly trees: Trees,
  ) {}

  @MessagePattern(subjects.state('overview'))
  async overview({ by, task_id }: In<'overview'>): Out<'overview'> {
    if (task_id !== rootOf(task_id)) return null;
    const found = await this.trees.snapshotWith({ by, task_id }, [treeField.span, treeField.said]);
    if (!found) return null;
    const { snapshot, records } = found;
    const questions = await this.questionsIn(records, by.tenant, task_id);
    return {
      ...snapshot,
      questions: questions.slice(0, MAX_QUESTIONS).map(questionView),
      more_questions: questions.length > MAX_QUESTIONS,
      changed_at: changedAt(records, task_id),
      last: must(records, treeField.span)[1],
      said: records.get(treeField.said) ?? [],
    };
  }

  @MessagePattern(subjects.state('outlines'))
  async outlines({ by, to, session_id }: In<'outlines'>): Out<'outlines'> {
    const { redis, partitions } = this.store;
    const sent = index.sent(by.tenant, to, seesAll(by) ? undefined : by.user);
    const lists =
      session_id === undefined
        ? inEveryPartition(partitions, [sent]).map((key) => redis.zrevrange(key, 0, MAX_OUTLINES - 1))
        : [this.inSession(sessionKey(by.tenant, session_id), sent)];
    const newest = (await Promise.all(lists)).flat().sort().slice(-MAX_OUTLINES);
    const outlines: Outline[] = [];
    for (const step of chunks(newest, () => 1, STEP))
      outlines.push(...(await Promise.all(step.map((member) => this.outline(by.tenant, wordOf(member, 1))))).flat());
    return outlines;
  }

  private async outline(tenant: string, task_id: string): Promise<Outline | []> {
    const records = await this.store.read('tree', task_id, [treeField.task(task_id), treeField.tally]);
    const root = records.get(treeField.task(task_id));
    if (!root) return [];
    const [oldest] = await this.questionsIn(records, tenant, task_id);
    return {
      task_id,
      state: standingOf(root).state,
      started: root.runs.length > 0,
      changed_at: changedAt(records, task_id),
      question: oldest && { permission: oldest.permission },
    };
  }

  /** Oldest first. It reads only the tasks that ask. */
  private async questionsIn(records: Records, tenant: string, rootId: string): Promise<Question[]> {
    const root = must(records, treeField.task(rootId));
    const own = root.questions ?? [];
    if (asksOf(root) === (records.get(treeField.tally)?.open_questions ?? 0)) return own;
    const asking = await this.inSession(sessionKeyOf(rootId), index.asking(tenant));
    const fields = asking.flatMap((member) => {
      const id = wordOf(member, 1);
      return id.startsWith(`${rootId}-`) ? [treeField.task(id)] : [];
    });
    const below = await this.store.read('tree', rootId, fields);
    return [...own, ...fields.flatMap((field) => below.get(field)?.questions ?? [])].sort(
      (a, b) => numberOf(a) - numberOf(b),
    );
  }

  private inSession(key: string, name: string): Promise<string[]> {
    const partition = partitionOf(key, this.store.partitions);
    return this.store.redis.zinter(2, [keys.index(partition, index.session(key)), keys.index(partition, name)]);
  }
}
