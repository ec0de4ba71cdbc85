import { randomUUID } from 'node:crypto';
import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { CallToolRequestParams, CallToolResult, ListToolsResult } from '@modelcontextprotocol/server';
import { MAX_NAME_LENGTH, quoted, REFUSAL_STATUS, Refusal } from '#contracts';
import { errorPacket } from '#service';
import { catalogOf, type Offering } from './catalog.js';
import { HANDLE_TOOLS, START_TASK } from './plain-tools.js';
import { KEY } from './schemas.js';
import { toolErrorOf, toolResultOf, type Standing } from './standing.js';
import { protocolErrorOf } from './task-store.js';
import type { Exchange, Work } from './work.js';

const PAGE = 500;
/** A client that can follow a task is kept waiting for this share of the time. */
const SHARE_WITH_TASKS = 0.1;

/** Answers a call with a task of the extension, if it can. */
export type Defer = (standing: Standing) => Promise<CallToolResult> | undefined;

/** One caller's tools. */
export class Tools {
  constructor(
    private readonly exchange: Exchange,
    private readonly work: Work,
  ) {}

  /** A cursor is the last name of the page before. */
  async list(cursor?: string): Promise<ListToolsResult> {
    const plain = [START_TASK, ...HANDLE_TOOLS.map(({ tool }) => tool)];
    if (this.exchange.by.role === 'viewer') return { tools: plain.filter((tool) => tool.annotations?.readOnlyHint) };
    const left = (await this.catalog()).filter(({ name, permitted }) => permitted && name > (cursor ?? ''));
    const page = left.slice(0, PAGE).map(({ describe }) => describe());
    return {
      tools: cursor === undefined ? [...plain, ...page] : page,
      nextCursor: left.length > PAGE ? page.at(-1)?.name : undefined,
    };
  }

  async call({ name, arguments: args = {} }: CallToolRequestParams, defer?: Defer): Promise<CallToolResult> {
    const millis = this.exchange.settings.HANDBRAIN_MCP_WAIT;
    const byHandle = HANDLE_TOOLS.find(({ tool }) => tool.name === name);
    if (byHandle) {
      const answer = async (): Promise<CallToolResult> => {
        const standing = await byHandle.call(this.work, args, millis);
        return { ...toolResultOf(standing), ...(name === 'cancel_task' && { isError: false }) };
      };
      return answer().catch((error: unknown) => this.failure(error));
    }
    if (name === START_TASK.name) return this.start(args, (spec) => spec, 0);
    const offering = (await this.catalog()).find((one) => one.name === name);
    if (!offering) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${quoted(name)}`);
    return this.start(args, offering.specOf, defer ? millis * SHARE_WITH_TASKS : millis, defer);
  }

  private async start(
    { [KEY]: given, ...args }: Record<string, unknown>,
    specOf: Offering['specOf'],
    millis: number,
    defer?: Defer,
  ): Promise<CallToolResult> {
    const key = given ?? randomUUID();
    if (typeof key !== 'string' || key === '' || key.length > MAX_NAME_LENGTH)
      return this.failure(
        new Refusal('invalid_request', `${KEY} must be a text of 1 to ${MAX_NAME_LENGTH} characters`),
      );
    try {
      const standing = await this.work.start(specOf(args), key, millis);
      const isOpen = standing.status === 'working' || standing.status === 'input_required';
      return (isOpen ? await defer?.(standing) : undefined) ?? toolResultOf(standing);
    } catch (error) {
      return this.failure(error, `The task may have started. Call again with the ${KEY} ${JSON.stringify(key)}.`);
    }
  }

  /** A refusal is a result, so that a model reads its cause. `ifUnsure` is said where the mesh itself failed. */
  private failure(error: unknown, ifUnsure?: string): CallToolResult {
    const { code, message } = errorPacket(error, this.exchange.log);
    return toolErrorOf(code, ifUnsure && REFUSAL_STATUS[code] >= 500 ? `${message}\n${ifUnsure}` : message);
  }

  private async catalog(): Promise<Offering[]> {
    const { by, backend, log } = this.exchange;
    try {
      return catalogOf(await backend.state('directory', { tenant: by.tenant }), by.user);
    } catch (error) {
      throw protocolErrorOf(error, log);
    }
  }
}
