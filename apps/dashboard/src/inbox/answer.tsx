import { useState, type ReactNode } from 'react';
import type { InboxItem } from '#contracts';
import { Button, Field, Form, Notice, Value } from '../kit/index.js';
import { answerIn, formFor, JSON_FORM, type FormField } from './form.js';
import type { Moves } from './moves.js';

function choiceText(choice: unknown): string {
  if (typeof choice === 'boolean') return choice ? 'Yes' : 'No';
  return typeof choice === 'string' ? choice : JSON.stringify(choice);
}

function Control({ field: { kind, required, choices }, alone }: { field: FormField; alone: boolean }): ReactNode {
  const shared = { name: 'entered', required };
  if (kind === 'number') return <input {...shared} type="number" step="any" />;
  if (kind === 'json') return <textarea {...shared} className="json" rows={5} spellCheck={false} />;
  if (kind === 'text') return alone ? <textarea {...shared} rows={3} /> : <input {...shared} autoComplete="off" />;
  return (
    <select {...shared}>
      <option value="">Choose…</option>
      {choices.map((choice, nth) => (
        <option key={nth} value={nth}>
          {choiceText(choice)}
        </option>
      ))}
    </select>
  );
}

/** The mesh checks the answer against the schema, so the form only has to collect it. */
export function AnswerForm({ item: { question_id, schema }, moves }: { item: InboxItem; moves: Moves }): ReactNode {
  const [asJson, setAsJson] = useState(false);
  const [fault, setFault] = useState<string>();
  const simple = formFor(schema);
  const form = asJson ? JSON_FORM : simple;

  function submit(element: HTMLFormElement): void {
    setFault(undefined);
    try {
      const answer = answerIn(form, new FormData(element).getAll('entered') as string[]);
      moves.make('answer', { question_id, answer });
    } catch (error) {
      setFault(`That is not JSON: ${(error as Error).message}`);
    }
  }

  return (
    <Form onSubmit={submit}>
      {form === JSON_FORM && schema && <Value label="The schema that the answer must meet" value={schema} />}
      {form.fields.map((field) => (
        <Field
          key={field.name + field.kind}
          label={
            <>
              <bdi>{field.label}</bdi>
              {!field.required && ' (optional)'}
            </>
          }
          hint={field.hint}
        >
          <Control field={field} alone={!form.named} />
        </Field>
      ))}
      {fault && <Notice tone="bad">{fault}</Notice>}
      <div className="row">
        <Button type="submit" look="primary" busy={moves.busy}>
          Send answer
        </Button>
        {simple !== JSON_FORM && (
          <Button look="quiet" onClick={() => setAsJson(!asJson)}>
            {asJson ? 'Use the form' : 'Write JSON'}
          </Button>
        )}
      </div>
    </Form>
  );
}
