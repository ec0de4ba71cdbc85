import { Controller, Get, Param, Put } from '@nestjs/common';
import { ApiBody, ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { Refusal, type Identity, type TeamFile } from '#contracts';
import { check, TeamDto, TeamFileDto } from '#contracts/dto';
import { Backend } from '../backend.js';
import { AdminOnly, Caller } from '../http/auth.js';
import { CheckedBody, CheckedQuery, Nothing } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';

@ApiGroup('directory')
@Controller('v1/teams')
export class TeamsController {
  constructor(private readonly backend: Backend) {}

  @Get(':name')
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
    const { transport, ...team } = stored;
    return { team, transport };
  }

  @Put(':name')
  @AdminOnly()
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
    const { transport } = body;
    await this.backend.registry('putTeam', { tenant, team: Object.assign({ transport }, team, { name }) });
    return { team, transport };
  }
}
