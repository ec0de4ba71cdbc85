import { Controller, Get, Param, Put } from '@nestjs/common';
import { ApiBody, ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { Refusal, type Identity, type Page, type Team, type TeamFile } from '#contracts';
import { checkTeamFile, Required, TeamFileDto } from '#contracts/dto';
import { Backend } from '../backend.js';
import { AdminOnly, Caller, ForReaders } from '../http/auth.js';
import { CheckedQuery, FileBody, Nothing } from '../http/inputs.js';
import { listOf, orNull, string } from '../http/kinds.js';
import { ApiGroup } from '../http/openapi.js';

class TeamPageDto {
  @Required(listOf(TeamFileDto), 'Each team as its file, by name.') items!: TeamFileDto[];
  @Required(orNull(string), 'Always null: the list is whole.') next_cursor!: null;
}

const asFile = ({ transport, ...team }: Team): TeamFile => ({ team, transport });

@ApiGroup('directory')
@Controller('v1/teams')
export class TeamsController {
  constructor(private readonly backend: Backend) {}

  @Get()
  @ForReaders()
  @ApiOperation({ summary: 'List the teams' })
  @ApiOkResponse({ type: TeamPageDto })
  async teams(@Caller() { tenant }: Identity, @CheckedQuery(Nothing) _query: object): Promise<Page<TeamFile>> {
    const { teams } = await this.backend.state('directory', { tenant });
    return { items: teams.toSorted((a, b) => (a.name < b.name ? -1 : 1)).map(asFile), next_cursor: null };
  }

  @Get(':name')
  @ForReaders()
  @ApiOperation({ summary: 'Read a team, as its file' })
  @ApiOkResponse({ type: TeamFileDto })
  async team(
    @Caller() { tenant }: Identity,
    @Param('name') name: string,
    @CheckedQuery(Nothing) _query: object,
  ): Promise<TeamFile> {
    const { teams } = await this.backend.state('directory', { tenant });
    const stored = teams.find((team) => team.name === name);
    if (!stored) throw new Refusal('not_found', `There is no team ${JSON.stringify(name)}`);
    return asFile(stored);
  }

  @Put(':name')
  @AdminOnly()
  @ApiOperation({ summary: 'Create or replace a team. Tasks that have started keep the team as it was.' })
  @ApiBody({ type: TeamFileDto })
  @ApiOkResponse({ type: TeamFileDto })
  async putTeam(
    @Caller() { tenant }: Identity,
    @Param('name') name: string,
    @FileBody() body: unknown,
  ): Promise<TeamFile> {
    const { teams, agents } = await this.backend.state('directory', { tenant });
    const team = checkTeamFile(body, name, { teams, isAgent: (id) => agents.some(({ agent_id }) => agent_id === id) });
    if (team.name !== name)
      throw new Refusal('invalid_request', `The body names the team "${team.name}", and the path "${name}"`);
    await this.backend.registry('putTeam', { tenant, team });
    return asFile(team);
  }
}
