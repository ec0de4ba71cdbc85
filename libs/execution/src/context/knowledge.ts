import { MAX_MEMORY_TEXT, parseDuration, Refusal, type Fact } from '#contracts';
import { AgentQueryDto, check, MemoryProposalDto } from '#contracts/dto';
import type { Context } from '#sdk';
import type { Execution } from '../execution.js';
import { asJson } from '../values.js';
import { assertWhole, begin, digest, named, type Numbering } from './calls.js';

const MAX_FOUND = 100;

/** What a run can ask of its tree, its team and the directory. Each answer is the same on replay. */
export function knowledgeFor(execution: Execution, next: Numbering): Pick<Context, 'facts' | 'memory' | 'discover'> {
  return {
    discover: (given = {}) =>
      begin(() => {
        const query = check(AgentQueryDto, given, 'The query');
        return execution.call({ query, ...next('discover', digest(query)) });
      }),
    facts: {
      list: () =>
        begin(async () => {
          const facts: Fact[] = [];
          for (let after: number | null = 0; after !== null;) {
            const page = (await execution.call({ after, ...next('facts', String(after)) })) as Paged<Fact>;
            facts.push(...page.items);
            after = page.next;
          }
          return facts;
        }),
      confirm: (name, fact) =>
        named(name, "A fact's name", () => {
          const value = asJson(fact, `The fact "${name}"`);
          if (value === undefined) throw new Refusal('invalid_request', `"${name}" must be given a fact to confirm`);
          return execution.call({ kind: 'confirm', name, value });
        }),
    },
    memory: {
      search: (query = '', { limit = 10 } = {}) =>
        begin(() => {
          if (typeof query !== 'string' || query.length > MAX_MEMORY_TEXT) {
            throw new Refusal('invalid_request', `A query must be text of at most ${MAX_MEMORY_TEXT} characters`);
          }
          assertWhole(limit, 'The limit of a search', MAX_FOUND);
          return execution.call({ query, limit, ...next('recall', digest([query, limit])) });
        }),
      propose: (name, given) =>
        named(name, "A proposal's name", () => {
          const what = `The proposal "${name}"`;
          const proposal = check(MemoryProposalDto, typeof given === 'string' ? { text: given } : given, what);
          if (proposal.text.trim() === '') throw new Refusal('invalid_request', `${what} has no text`);
          if (proposal.expires_in !== undefined && parseDuration(proposal.expires_in) === 0) {
            throw new Refusal('invalid_request', `${what} would expire at once`);
          }
          return execution.call({ kind: 'propose', name, proposal });
        }),
    },
  };
}

export interface Paged<Item> {
  items: Item[];
  next: number | null;
}
