import type { Page, TeamFile } from '#contracts';
import { get, invalid, pathTo, put } from './calls.js';
import type { Gateway } from './gateway.js';
import { request } from './request.js';

export interface TeamsClient {
  teams: () => Promise<Page<TeamFile>>;
  team: (name: string) => Promise<TeamFile>;
  /** Creates or replaces the team that `team.name` names. */
  putTeam: (file: TeamFile) => Promise<TeamFile>;
}

export function teamsClient(gateway: Gateway): TeamsClient {
  return {
    teams: () => request(gateway, get('/v1/teams')),
    team: async (name) => request(gateway, get(pathTo('teams', name))),
    putTeam: async (file) => {
      if (!file.team.name) throw invalid('team.name must be given');
      return request(gateway, put(pathTo('teams', file.team.name), file));
    },
  };
}
