import { applyDecorators, Controller, Get, Param, Post, Res } from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiCreatedResponse, ApiHeader, ApiOperation, ApiResponse } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import type { Origin } from '#artifacts';
import {
  assertArtifactFits,
  assertPersonMay,
  DEFAULT_MEDIA_TYPE,
  namedArtifact,
  Refusal,
  seesAll,
  taskInLogRef,
  UPLOAD,
} from '#contracts';
import type { Artifact, Bearer } from '#contracts';
import { field, Optional, Required } from '#contracts/dto';
import { artifactsOn, Mesh } from '#service';
import { Backend } from '../backend.js';
import { CallerWithRole, ForReaders, ForWriters } from '../http/auth.js';
import { CheckedQuery, digits, Nothing } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';
import { sendProblem } from '../http/problems.js';
import { ArtifactDto } from './responses.js';
import { sendDownload } from './download.js';
import { fullLog } from './full-log.js';
import { limited, rangeIn } from './ranges.js';
import { Transfers } from './transfer.js';

class RefQuery {
  @Required(field.name, 'A `ctx-store://` reference.')
  ref!: string;
}

class VersionQuery {
  @Optional(digits(1, 1e9), 'The default is the latest.')
  version?: string;
}

const BYTES = { schema: { type: 'string', format: 'binary' } };

const ApiDownload = applyDecorators(
  ApiHeader({ name: 'Range', required: false, description: '`bytes=FIRST-` or `bytes=FIRST-LAST`.' }),
  ApiResponse({
    status: 200,
    description: 'The bytes, with their `Repr-Digest`. Damage past the first chunk breaks the connection.',
    content: { '*/*': BYTES },
  }),
  ApiResponse({ status: 206, description: 'The range that was asked for.', content: { '*/*': BYTES } }),
);

@ApiGroup('artifacts')
@Controller('v1')
export class ArtifactsController {
  private readonly transfers: Transfers;

  constructor(
    private readonly mesh: Mesh,
    private readonly backend: Backend,
  ) {
    this.transfers = new Transfers(mesh);
  }

  @Post('artifacts')
  @ForWriters()
  @ApiOperation({ summary: 'Store the body as an artifact, with its Content-Type as the media type' })
  @ApiConsumes('*/*')
  @ApiBody(BYTES)
  @ApiCreatedResponse({ type: ArtifactDto, description: 'The artifact, once all of it is on disk.' })
  async upload(
    @CallerWithRole() by: Bearer,
    @CheckedQuery(Nothing) _query: object,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Artifact> {
    const { raw } = reply.request;
    const { 'content-type': media_type = DEFAULT_MEDIA_TYPE, 'content-length': size = 0 } = raw.headers;
    try {
      assertArtifactFits(Number(size));
      await this.assertMay(by, `artifact:write:${UPLOAD}`);
      const artifact = await this.transfers.run(reply, (transfer) => {
        const body = transfer.moving(raw.iterator({ destroyOnReturn: false }));
        return artifactsOn(this.mesh, by.tenant, transfer.wanted).write(body, { media_type, uploader: by.user });
      });
      reply.header('Location', `/v1/artifacts?ref=${artifact.ref}`);
      return artifact;
    } catch (error) {
      // A caller that is still sending can read the refusal only if the connection lives.
      raw.resume();
      throw error === raw.errored ? new Refusal('invalid_request', 'The body broke off') : error;
    }
  }

  @Get('artifacts')
  @ForReaders()
  @ApiOperation({ summary: "Read an artifact, or a task's input and log as `{ input, items }`, by its reference" })
  @ApiDownload
  read(
    @CallerWithRole() by: Bearer,
    @CheckedQuery(RefQuery) { ref }: RefQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const task_id = taskInLogRef(ref);
    if (task_id === undefined) return this.send(reply, by, ref);
    const body = fullLog(this.backend, { by, task_id });
    const headers = { 'Content-Type': 'application/json' };
    return this.transfers.run(reply, () => sendDownload(reply, { status: 200, headers, body }));
  }

  @Get('tasks/:id/artifacts/:name')
  @ForReaders()
  @ApiOperation({ summary: 'Read one version of what a task stored under a name' })
  @ApiDownload
  async readNamed(
    @CallerWithRole() by: Bearer,
    @Param('id') task_id: string,
    @Param('name') name: string,
    @CheckedQuery(VersionQuery) { version }: VersionQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const { task } = await this.backend.snapshot({ by, task_id });
    const { ref } = namedArtifact(task, name, version === undefined ? undefined : Number(version));
    await this.send(reply, by, ref, name);
  }

  private async assertMay({ tenant, user }: Bearer, permission: string): Promise<void> {
    assertPersonMay((await this.backend.state('policy', { tenant })) ?? undefined, user, permission);
  }

  private async isVisible(by: Bearer, { task_id, uploader }: Origin): Promise<boolean> {
    if (seesAll(by)) return true;
    return task_id === undefined ? uploader === by.user : (await this.backend.find({ by, task_id })) !== null;
  }

  private send(reply: FastifyReply, by: Bearer, ref: string, filename?: string): Promise<void> {
    return this.transfers.run(reply, async (transfer) => {
      const artifacts = artifactsOn(this.mesh, by.tenant, transfer.wanted);
      const { name, media_type, size, digest, chunks } = await artifacts.open(ref, (origin) =>
        this.isVisible(by, origin),
      );
      // A spilled value has no name. It is a part of its task.
      if (name !== undefined) await this.assertMay(by, `artifact:read:${name}`);
      const etag = `"${digest}"`;
      const range = rangeIn(reply.request.headers, size, etag);
      const { start, end } = range ?? { start: 0, end: size };
      if (range && start >= size) {
        const refusal = new Refusal('invalid_request', `The range starts past the artifact's ${size} bytes`);
        sendProblem(reply.header('Content-Range', `bytes */${size}`), refusal, this.mesh.log, 416);
        return;
      }
      const headers = {
        'Content-Type': media_type,
        'Content-Length': end - start,
        ...(range && { 'Content-Range': `bytes ${start}-${end - 1}/${size}` }),
        'Accept-Ranges': 'bytes',
        ETag: etag,
        'Repr-Digest': `sha-256=:${Buffer.from(digest.replace('sha256:', ''), 'hex').toString('base64')}:`,
      };
      const body = limited(transfer.moving(chunks(start)), end - start);
      await sendDownload(reply, { status: range ? 206 : 200, headers, filename, body });
    });
  }
}
