import type { JsonSchema } from '#contracts';

// From a question's schema to the fields of a form, and from what is entered to the answer.

export interface FormField {
  name: string;
  label: string;
  hint?: string;
  required: boolean;
  kind: 'text' | 'number' | 'choice' | 'json';
  /** Of a choice. What is entered is a place in this list. */
  choices: unknown[];
}

export interface Form {
  fields: FormField[];
  /** The answer is an object of the fields, and not the only one of them. */
  named: boolean;
}

const MOST_FIELDS = 30;
const ANSWER = { name: 'answer', label: 'Answer', required: true };

export const JSON_FORM: Form = {
  fields: [{ ...ANSWER, label: 'Answer as JSON', kind: 'json', choices: [] }],
  named: false,
};

const textIn = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** Nothing for a schema that one control cannot stand for. */
function fieldFor(schema: JsonSchema, base: typeof ANSWER): FormField | undefined {
  const { type, title, description } = schema;
  const field = { ...base, label: textIn(title) ?? base.label, hint: textIn(description), choices: [] };
  if (Array.isArray(schema.enum)) return { ...field, kind: 'choice', choices: schema.enum };
  if (type === 'boolean') return { ...field, kind: 'choice', choices: [true, false] };
  if (type === 'number' || type === 'integer') return { ...field, kind: 'number' };
  return type === 'string' ? { ...field, kind: 'text' } : undefined;
}

export function formFor(schema: JsonSchema = { type: 'string' }): Form {
  const only = fieldFor(schema, ANSWER);
  if (only) return { fields: [only], named: false };
  const { type = 'object', properties = {}, required = [] } = schema as ObjectSchema;
  const fields = Object.entries(properties).map(([name, property]) =>
    fieldFor(property, { name, label: name, required: required.includes(name) }),
  );
  const isWhole = required.every((name) => Object.hasOwn(properties, name));
  const isFlat = type === 'object' && isWhole && fields.length > 0 && fields.length <= MOST_FIELDS;
  return isFlat && fields.every((field) => field !== undefined) ? { fields, named: true } : JSON_FORM;
}

/** The mesh has compiled each schema, so its keywords have their proper shapes. */
interface ObjectSchema {
  type?: unknown;
  properties?: Record<string, JsonSchema>;
  required?: string[];
}

function valueOf({ kind, choices }: FormField, text: string): unknown {
  if (kind === 'choice') return choices[Number(text)];
  if (kind === 'number') return Number(text);
  return kind === 'json' ? JSON.parse(text) : text;
}

/** `entered` has a text for each field. An empty one is left out. Throws if JSON does not parse. */
export function answerIn({ fields, named }: Form, entered: string[]): unknown {
  const values = fields.flatMap((field, nth): [string, unknown][] =>
    entered[nth] ? [[field.name, valueOf(field, entered[nth])]] : [],
  );
  return named ? Object.fromEntries(values) : values[0]?.[1];
}
