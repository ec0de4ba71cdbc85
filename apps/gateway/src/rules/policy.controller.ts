import { Controller, Get, Param, Put } from '@nestjs/common';
import { ApiBody, ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { quoted, Refusal, type Identity, type PolicyVersion } from '#contracts';
import { checkPolicy, Optional, PolicyFileDto } from '#contracts/dto';
import { Backend } from '../backend.js';
import { AdminOnly, Caller, ForOverseers } from '../http/auth.js';
import { CheckedQuery, digits, FileBody, Nothing } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';
import { PolicyVersionDto, VersionPageDto } from './responses.js';

class VersionsQuery {
  @Optional(digits(1, 500), 'The most to list. The default is 50.')
  limit?: string;

  @Optional(digits(1, Number.MAX_SAFE_INTEGER), 'The `next_cursor` of the page before.')
  cursor?: string;
}

@ApiGroup('policy')
@Controller('v1/policy')
export class PolicyController {
  constructor(private readonly backend: Backend) {}

  @Get()
  @ForOverseers()
  @ApiOperation({ summary: "Read the latest version of the tenant's policy" })
  @ApiOkResponse({ type: PolicyVersionDto })
  async latest(@Caller() { tenant }: Identity, @CheckedQuery(Nothing) _query: object): Promise<PolicyVersion> {
    const found = await this.backend.state('policy', { tenant });
    if (!found) throw new Refusal('not_found', 'No policy has been applied');
    return found;
  }

  @Put()
  @AdminOnly()
  @ApiOperation({ summary: 'Apply a policy. If it differs, it is a new version. Runs that have started keep theirs.' })
  @ApiBody({ type: PolicyFileDto })
  @ApiOkResponse({ type: PolicyVersionDto })
  put(@Caller() by: Identity, @FileBody() body: unknown): Promise<PolicyVersion> {
    return this.backend.registry('putPolicy', { ...by, policy: checkPolicy(body) });
  }

  @Get('versions')
  @ForOverseers()
  @ApiOperation({ summary: 'List the versions of the policy' })
  @ApiOkResponse({ type: VersionPageDto })
  versions(
    @Caller() { tenant }: Identity,
    @CheckedQuery(VersionsQuery) { limit = '50', cursor }: VersionsQuery,
  ): Promise<VersionPageDto> {
    return this.backend.state('policyVersions', { tenant, limit: +limit, before: cursor ? +cursor : undefined });
  }

  @Get('versions/:version')
  @ForOverseers()
  @ApiOperation({ summary: 'Read one version of the policy' })
  @ApiOkResponse({ type: PolicyVersionDto })
  async version(
    @Caller() { tenant }: Identity,
    @Param('version') version: string,
    @CheckedQuery(Nothing) _query: object,
  ): Promise<PolicyVersion> {
    const found = /^[1-9]\d{0,8}$/.test(version) && (await this.backend.state('policy', { tenant, version: +version }));
    if (!found) throw new Refusal('not_found', `There is no version ${quoted(version)} of the policy`);
    return found;
  }
}
