import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

// Stands in for a model. It speaks OpenAI's Chat Completions and Anthropic's Messages, both streamed, and refuses
// what they refuse of a conversation's shape. What the model says is up to a function.

interface Said {
  role: 'user' | 'assistant' | 'tool';
  text: string;
}

/** A request in either format. */
export interface Asked {
  model: string;
  system: string;
  messages: Said[];
  /** How many replies the conversation holds already. */
  round: number;
  /** The texts that came after the last reply. */
  last: string[];
  tools: string[];
  body: Body;
  headers: IncomingHttpHeaders;
  /** Resolves once the connection has ended. */
  closed: Promise<unknown>;
}

export interface Answer {
  /** A list is sent token by token, each once it has resolved. */
  text?: string | (string | Promise<string>)[];
  thinking?: string;
  /** Arguments that are text are sent as they are. */
  calls?: [tool: string, args: object | string][];
  /** `input` leaves out `cached`. The default is 100 in and 10 out. Only OpenAI's format can have none. */
  usage?: { input: number; output: number; cached?: number; total?: number } | null;
  /** How it goes wrong after the text: cut at the limit, ended with no last event, the socket closed, or an error. */
  end?: 'length' | 'refusal' | 'early' | 'reset' | 'overloaded';
  /** An HTTP error in place of a reply. */
  error?: { status: number; message: string; type?: string; headers?: Record<string, string> };
}

interface Block {
  type: string;
  text?: string;
  id?: string;
  input?: unknown;
  tool_use_id?: string;
  content?: string;
}

interface Message {
  role: string;
  content: string | Block[] | null;
  tool_calls?: { id: string }[];
  tool_call_id?: string;
}

interface Body {
  model: string;
  system?: Block[];
  messages: Message[];
  tools?: { name?: string; function?: { name: string } }[];
  stream_options?: { include_usage?: boolean };
  [option: string]: unknown;
}

export class ModelServer {
  readonly asked: Asked[] = [];
  /** The `base_url` of an adapter file. */
  url = '';
  private readonly server: Server;

  constructor(public answer: (asked: Asked) => Answer | Promise<Answer>) {
    this.server = createServer((request, response) => {
      json(request)
        .then((body) => this.serve(request.url, request.headers, body as Body, response))
        .catch((error: unknown) => refuse(response, { status: 400, message: String(error) }));
    });
  }

  async start(port = 0): Promise<this> {
    await once(this.server.listen(port, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
    return this;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private async serve(path = '', headers: IncomingHttpHeaders, body: Body, response: ServerResponse): Promise<void> {
    const events = { '/v1/messages': anthropicEvents, '/v1/chat/completions': openAiEvents }[path];
    if (!events) throw new Error(`There is no ${path}`);
    const asked = { ...read(body), body, headers, closed: once(response, 'close') };
    const id = String(this.asked.push(asked));
    const answer = await this.answer(asked);
    if (answer.error) {
      refuse(response, answer.error);
      return;
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for await (const event of events(answer, body, id)) await new Promise((sent) => response.write(event, sent));
    if (answer.end === 'reset') response.destroy();
    else response.end();
  }
}

function refuse(response: ServerResponse, error: NonNullable<Answer['error']>): void {
  const { status, message, type = 'invalid_request_error', headers } = error;
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ type: 'error', error: { type, message } }));
}

const blocksOf = ({ content }: Message): Block[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);

function read(body: Body): Omit<Asked, 'body' | 'headers' | 'closed'> {
  const tools = body.tools?.map((tool) => tool.name ?? tool.function?.name ?? '') ?? [];
  if (!body.stream) throw new Error('Only streams are served');
  if (tools.some((name, i) => !/^[\w-]{1,64}$/.test(name) || tools.indexOf(name) < i))
    throw new Error(`Bad names of tools: ${tools.join()}`);

  const open = new Set<string | undefined>();
  const messages: Said[] = [];
  for (const message of body.messages.filter(({ role }) => role !== 'system')) {
    const blocks = blocksOf(message);
    if (blocks.some(({ text }) => text?.trim() === '')) throw new Error('A text is blank');
    if (message.role === 'assistant') {
      messages.push({ role: 'assistant', text: blocks.map(({ text }) => text ?? '').join('') });
      const uses = blocks.filter(({ type }) => type === 'tool_use');
      if (uses.some(({ input }) => !JSON.stringify(input).startsWith('{'))) throw new Error('An input is no object');
      for (const { id } of message.tool_calls ?? uses) open.add(id);
      continue;
    }
    for (const { text, content, tool_use_id: id = message.tool_call_id } of blocks) {
      if (id === undefined ? open.size > 0 : !open.delete(id)) throw new Error('Calls and results do not match');
      messages.push({ role: id === undefined ? 'user' : 'tool', text: text ?? content ?? '' });
    }
  }
  if (open.size > 0) throw new Error('A call has no result');

  const system = body.system ?? body.messages.filter(({ role }) => role === 'system').flatMap(blocksOf);
  const isReply = ({ role }: Said) => role === 'assistant';
  return {
    model: body.model,
    system: system.map(({ text }) => text).join(''),
    messages,
    round: messages.filter(isReply).length,
    last: messages.slice(messages.findLastIndex(isReply) + 1).map(({ text }) => text),
    tools,
  };
}

const USAGE = { input: 100, output: 10, cached: 0 };
const tokensOf = ({ text = [] }: Answer) => (typeof text === 'string' ? text.split(/(?<= )/) : text);

function halves(args: object | string): string[] {
  const text = typeof args === 'string' ? args : JSON.stringify(args);
  return [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
}

async function* openAiEvents(answer: Answer, { model, stream_options }: Body, id: string): AsyncGenerator<string> {
  const { thinking, calls = [], end } = answer;
  const data = (value: object) => `data: ${JSON.stringify(value)}\n\n`;
  const head = { id: `chatcmpl-${id}`, object: 'chat.completion.chunk', created: 1, model };
  const chunk = (delta: object, finish_reason: string | null = null) =>
    data({ ...head, choices: [{ index: 0, delta, finish_reason }] });

  yield chunk({ role: 'assistant', content: '' });
  if (thinking) yield chunk({ reasoning_content: thinking });
  for (const token of tokensOf(answer)) yield chunk({ content: await token });
  for (const [index, [name, args]] of calls.entries()) {
    const start = { index, id: `call_${id}_${index}`, type: 'function', function: { name, arguments: '' } };
    yield chunk({ tool_calls: [start] });
    for (const half of halves(args)) yield chunk({ tool_calls: [{ index, function: { arguments: half } }] });
  }
  if (end === 'overloaded') yield data({ error: { message: 'Overloaded', code: 503 } });
  if (end && end !== 'length' && end !== 'refusal') return;
  yield chunk({}, end ? { length: 'length', refusal: 'content_filter' }[end] : calls[0] ? 'tool_calls' : 'stop');
  if (stream_options?.include_usage && answer.usage !== null) {
    const { input, output, cached, total = input + cached + output } = { ...USAGE, ...answer.usage };
    const counts = { prompt_tokens: input + cached, completion_tokens: output, total_tokens: total };
    yield data({ ...head, choices: [], usage: { ...counts, prompt_tokens_details: { cached_tokens: cached } } });
  }
  yield 'data: [DONE]\n\n';
}

async function* anthropicEvents(answer: Answer, { model }: Body, id: string): AsyncGenerator<string> {
  const { thinking, calls = [], end } = answer;
  const { input, output, cached } = { ...USAGE, ...answer.usage };
  const event = (type: string, value?: object) => `event: ${type}\ndata: ${JSON.stringify({ type, ...value })}\n\n`;
  let index = 0;
  async function* block(content_block: object, deltas: (object | Promise<object>)[]): AsyncGenerator<string> {
    yield event('content_block_start', { index, content_block });
    for (const delta of deltas) yield event('content_block_delta', { index, delta: await delta });
    yield event('content_block_stop', { index: index++ });
  }

  const usage = { input_tokens: input, cache_read_input_tokens: cached, output_tokens: 1 };
  const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], stop_reason: null, usage };
  yield event('message_start', { message });
  yield event('ping');
  if (thinking) {
    yield* block({ type: 'thinking', thinking: '' }, [
      { type: 'thinking_delta', thinking },
      { type: 'signature_delta', signature: `signed-${id}` },
    ]);
  }
  const texts = tokensOf(answer).map(async (token) => ({ type: 'text_delta', text: await token }));
  if (texts.length > 0) yield* block({ type: 'text', text: '' }, texts);
  for (const [name, args] of calls) {
    const deltas = halves(args).map((partial_json) => ({ type: 'input_json_delta', partial_json }));
    yield* block({ type: 'tool_use', id: `toolu_${id}_${index}`, name, input: {} }, deltas);
  }
  if (end === 'overloaded') yield event('error', { error: { type: 'overloaded_error', message: 'Overloaded' } });
  if (end && end !== 'length' && end !== 'refusal') return;
  const stop_reason = end ? { length: 'max_tokens', refusal: 'refusal' }[end] : calls[0] ? 'tool_use' : 'end_turn';
  yield event('message_delta', { delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: output } });
  yield event('message_stop');
}
