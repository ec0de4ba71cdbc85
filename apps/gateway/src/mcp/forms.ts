import { isSpecType, type ElicitRequest, type ElicitRequestFormParams } from '@modelcontextprotocol/server';
import { Refusal, type JsonSchema, type Question } from '#contracts';

type Form = ElicitRequestFormParams['requestedSchema'];

const isForm = (requestedSchema: unknown): requestedSchema is Form =>
  isSpecType.ElicitRequestFormParams({ message: '', requestedSchema });

const oneField = (answer: JsonSchema): object => ({ type: 'object', properties: { answer }, required: ['answer'] });

function parsed(text: unknown): unknown {
  try {
    return typeof text === 'string' ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

/** A form has only flat fields. So an answer is its fields, or its one field, or else JSON in that. */
function formFor(schema: JsonSchema = { type: 'string' }): { form: Form; read: (content: JsonSchema) => unknown } {
  const single = oneField(schema.enum && !schema.type ? { type: 'string', ...schema } : schema);
  if (isForm(single)) return { form: single, read: ({ answer }) => answer };
  if (isForm(schema) && Object.keys(schema.properties).length > 0) return { form: schema, read: (content) => content };
  const text = oneField({ type: 'string', description: `JSON that meets this schema: ${JSON.stringify(schema)}` });
  return { form: text as Form, read: ({ answer }) => parsed(answer) };
}

export function inputRequestOf({ question, schema, about }: Question): ElicitRequest {
  const message = about === undefined ? question : `${question}\n\n${JSON.stringify(about, null, 2)}`;
  return { method: 'elicitation/create', params: { mode: 'form', message, requestedSchema: formFor(schema).form } };
}

/** The answer in a client's response. Nothing if the form was only put away. */
export function answerIn(response: unknown, { question_id, schema }: Question): unknown {
  const refusal = (why: string): Refusal => new Refusal('invalid_answer', `The response to ${question_id} ${why}`);
  if (!isSpecType.ElicitResult(response)) throw refusal('is not the result of an elicitation');
  if (response.action === 'cancel') return undefined;
  if (response.action === 'decline') {
    if (schema?.type === 'boolean') return false;
    throw refusal('declines it, but the task cannot go on without an answer. Answer it, or cancel the task.');
  }
  const answer = formFor(schema).read((response.content as JsonSchema | null | undefined) ?? {});
  if (answer === undefined || answer === null) throw refusal('has no "answer" in its content');
  return answer;
}
