import { Controller, Get, Param, Put } from '@nestjs/common';
import { ApiBody, ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { Refusal, type AgentListing, type Identity, type Page, type TeamFile } from '#contracts';
import { check, TeamDto, TeamFileDto } from '#contracts/dto';
import { Backend } from './backend.js';
import { Caller } from './http/auth.js';
import { CheckedBody, CheckedQuery, Nothing } from './http/inputs.js';
import { ApiGroup } from './http/openapi.js';
import { AgentPageDto } from './responses.js';

@ApiGroup('directory')
@Controller('v1')
export class DirectoryController {
  constructor(private readonly backend: Backend) {}

  @Get('agents')
  @ApiOperation({ summary: 'List the agents that have registered' })
  @ApiOkResponse({ type: AgentPageDto })
  async agents(@Caller() { tenant }: Identity, @CheckedQuery(Nothing) _query: object): Promise<Page<AgentListing>> {
    return { items: await this.backend.registry('agents', { tenant }), next_cursor: null };
  }

  @Put('teams/:name')
  @ApiOperation({ summary: 'Create or replace a team. Tasks that have started keep the team as it was.' })
  @ApiBody({ type: TeamFileDto })
  @ApiOkResponse({ type: TeamFileDto })
  async putTeam(
    @Caller() { tenant }: Identity,
    @Param('name') name: string,
    @CheckedBody(TeamFileDto) body: TeamFile,
  ): Promise<TeamFile> {
    const team = check(TeamDto, { name, ...body.team }, 'The team');
    if (team.name !== name)
      throw new Refusal('invalid_request', `The body names the team "${team.name ?? ''}", and the path "${name}"`);
    await this.backend.registry('putTeam', { tenant, team: Object.assign(team, { name }) });
    return { team };
  }
}
