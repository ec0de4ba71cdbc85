import type { ReactNode } from 'react';
import type { InboxItem, Why } from '#contracts';
import { taskPath } from '../api/http.js';
import { useGet } from '../api/queries.js';
import { Button, DialogButton, Field, Form } from '../kit/index.js';
import type { Moves } from './moves.js';

/** No limit of the tree lifts a quota, so that resume has no field. */
export function ResumeForm({ item: { task_id, reason }, moves }: { item: InboxItem; moves: Moves }): ReactNode {
  const limit = reason?.code === 'quota' ? undefined : reason?.code;
  const isDuration = limit === 'budget' || limit === 'deadline';
  // The mesh proposes a limit, after its flag in the command that would resume the tree.
  const why = useGet<Why>(taskPath(task_id, '/why'), undefined, { every: false, enabled: limit !== undefined });
  const words = why.data?.causes.find(({ code }) => code === 'halt')?.commands.flat();
  const proposed = limit && words?.find((_, at) => words[at - 1] === `--${limit.replaceAll('_', '-')}`);

  function submit(form: HTMLFormElement): void {
    const entered = new FormData(form).get('limit') as string;
    moves.make('resume', limit ? { stop_conditions: { [limit]: isDuration ? entered.trim() : Number(entered) } } : {});
  }

  return (
    <Form onSubmit={submit}>
      {limit && (
        <Field label={`Raise ${limit} to`} hint={isDuration && 'A duration, such as 90s, 30m, 2h or 3d'}>
          <input name="limit" required type={isDuration ? 'text' : 'number'} step="any" defaultValue={proposed} />
        </Field>
      )}
      <div className="row">
        <Button type="submit" look="primary" icon="play" busy={moves.busy}>
          Resume
        </Button>
        <DialogButton
          look="danger"
          label="Give up"
          title="Cancel this task?"
          confirm="Cancel the task"
          call={() => moves.callFor('cancel')}
        >
          <p>It ends for good, with all that is open below it.</p>
        </DialogButton>
      </div>
    </Form>
  );
}
