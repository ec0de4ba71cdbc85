import type { Tool } from '@modelcontextprotocol/server';
import { DEFAULT_ENVIRONMENT, denialOf, inboundDenial, namesOf, termsUnder } from '#contracts';
import type { CapabilityDeclaration, Directory, DirectoryEntry, JsonSchema, Party, Policy, Team } from '#contracts';
import { currentAmong } from '../directory/current.js';
import { toolNameOf } from './names.js';
import { asFields, KEY, keySchema, withField } from './schemas.js';
import { outputSchemaOf } from './standing.js';

/** A capability or a team, as a tool. */
export interface Offering {
  name: string;
  /** Whether the policy lets the caller start it. The runtime has the last word. */
  permitted: boolean;
  describe: () => Tool;
  /** The task that a call asks for, not yet checked. */
  specOf: (args: Record<string, unknown>) => object;
}

/** An agent that may be chosen, and for what. */
interface Taker extends DirectoryEntry {
  declared: CapabilityDeclaration;
}

const CAPABILITY = { type: 'string', description: 'The capability that leads the team for this task.' };

/** A team's boundary is on what is done in it, and not on who starts it. */
function mayCall(policy: Policy | undefined, party: Party, agent?: string): boolean {
  if (!policy) return true;
  const terms = termsUnder({ ...policy, teams: [] }, party);
  if (party.team !== undefined && denialOf(terms, `team:${party.team}`)) return false;
  return (
    agent === undefined ||
    !(denialOf(terms, `agent:${agent}`) ?? inboundDenial(policy, agent, namesOf(party), party.user))
  );
}

function groupBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    groups.set(keyOf(item), group);
    group.push(item);
  }
  return groups;
}

/** An agent that answers offers may split its task, whose result is then a list. */
const resultsOf = ({ declared }: Taker): (JsonSchema | undefined)[] =>
  declared.evaluates ? [declared.output_schema, { type: 'array' }] : [declared.output_schema];

/** `own` are the tool's required arguments that belong to the task, and not to its input. */
function toolOf(
  { name, title, description }: Pick<Tool, 'name' | 'title' | 'description'>,
  spec: object,
  takers: Taker[],
  own: Record<string, JsonSchema> = {},
): Omit<Offering, 'permitted'> {
  const inputs = takers.map(({ declared }) => declared.input_schema);
  const environment = takers[0]?.environment ?? DEFAULT_ENVIRONMENT;
  const around = (input: JsonSchema): JsonSchema => ({
    type: 'object',
    properties: { ...own, input: { description: 'What it is to work on.', ...input }, [KEY]: keySchema },
    required: [...Object.keys(own), ...(Object.keys(input).length > 0 ? ['input'] : [])],
  });
  return {
    name,
    describe: () => ({
      name,
      title,
      description,
      inputSchema: (asFields(inputs) ?? withField('input', inputs, around)) as Tool['inputSchema'],
      outputSchema: withField('result', takers.flatMap(resultsOf), outputSchemaOf),
    }),
    specOf(args) {
      const entries = Object.entries(args);
      const fields = Object.fromEntries(entries.filter(([key]) => !Object.hasOwn(own, key)));
      // A caller that gives the fields where `input` was asked for can mean nothing else.
      const isWrapped = !asFields(inputs) && Object.keys(fields).every((key) => key === 'input');
      return {
        ...spec,
        ...Object.fromEntries(entries.filter(([key]) => Object.hasOwn(own, key))),
        input: isWrapped ? fields.input : fields,
        environment: environment === DEFAULT_ENVIRONMENT ? undefined : environment,
      };
    },
  };
}

function teamTool(team: Team, { agents, policy }: Directory, user: string): Offering {
  const leader = team.plan ? undefined : (team.leader ?? team.integrator);
  const versions = agents.filter(({ agent_id }) => agent_id === leader);
  const takers = currentAmong(
    versions.flatMap((entry) => entry.capabilities.slice(0, 1).map((declared) => ({ ...entry, declared }))),
  );
  const purpose = takers[0]?.declared.description ?? team.plan?.map(({ name }) => name).join(', ');
  const description = `Gives a task to the team "${team.name}"${purpose ? `: ${purpose}` : ''}`;
  const spec = { team: team.name, sign_off: team.inbox?.sign_off ? undefined : 'auto' };
  const own = leader === undefined && !team.plan ? { capability: CAPABILITY } : undefined;
  return {
    ...toolOf({ name: toolNameOf('team', team.name), title: team.name, description }, spec, takers, own),
    permitted: mayCall(policy?.policy, { user, team: team.name }, leader),
  };
}

function capabilityTool(capability: string, all: Taker[], { policy }: Directory, user: string): Offering {
  const takers = currentAmong(all).filter(({ agent_id }) => mayCall(policy?.policy, { user }, agent_id));
  const descriptions = new Set(takers.flatMap(({ declared }) => declared.description ?? []));
  const description = [...descriptions].join('\n') || `Has an agent do "${capability}"`;
  const about = { name: toolNameOf('capability', capability), title: capability, description };
  return { ...toolOf(about, { capability, sign_off: 'auto' }, takers), permitted: takers.length > 0 };
}

/** A tenant's capabilities and teams as one user's tools, by name. */
export function catalogOf(directory: Directory, user: string): Offering[] {
  const takers = directory.agents.flatMap((entry) => entry.capabilities.map((declared) => ({ ...entry, declared })));
  return [
    ...[...groupBy(takers, ({ declared }) => declared.name)].map(([name, all]) =>
      capabilityTool(name, all, directory, user),
    ),
    ...directory.teams.map((team) => teamTool(team, directory, user)),
  ].sort((a, b) => (a.name < b.name ? -1 : 1));
}
