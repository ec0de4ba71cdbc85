import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import getPort from 'get-port';
import which from 'which';
import { until, type Launched, type Project } from './up.js';

/** SeaweedFS's program. One that is named must work, and without any the tests of buckets are skipped. */
export const WEED = process.env.HANDBRAIN_WEED || which.sync('weed', { nothrow: true });

type Flags = Record<string, string | number>;

const PARTS = ['master', 'volume', 'filer', 's3'];
const HOST = '127.0.0.1';
const KEY = { accessKeyId: 'tests', secretAccessKey: 'the-secret-of-the-tests' };

/** A real S3 server on loopback. */
export class Seaweed {
  readonly s3: S3Client;
  /** What state needs to reach it, and nothing else. */
  readonly env: Record<string, string>;
  private stopped?: Promise<void>;

  private constructor(
    private readonly launched: Launched,
    private readonly flags: Flags,
  ) {
    const endpoint = `http://${HOST}:${String(flags['s3.port'])}`;
    this.s3 = new S3Client({ endpoint, region: 'us-east-1', credentials: KEY, forcePathStyle: true, maxAttempts: 1 });
    this.env = {
      AWS_ENDPOINT_URL: endpoint,
      AWS_ENDPOINT_URL_S3: '',
      AWS_ACCESS_KEY_ID: KEY.accessKeyId,
      AWS_SECRET_ACCESS_KEY: KEY.secretAccessKey,
      AWS_SESSION_TOKEN: '',
      AWS_PROFILE: '',
      AWS_EC2_METADATA_DISABLED: 'true',
    };
  }

  /** Resolves once the bucket has an object. For its first 15 seconds the server holds back further writes. */
  static async start(project: Project, bucket: string): Promise<Seaweed> {
    const dir = join(project.dir, 'seaweed');
    await mkdir(dir);
    const credentials = [{ accessKey: KEY.accessKeyId, secretKey: KEY.secretAccessKey }];
    const identities = [{ name: 'tests', credentials, actions: ['Admin', 'Read', 'Write', 'List'] }];
    const flags: Flags = {
      dir,
      ip: HOST,
      'ip.bind': HOST,
      'master.telemetry': 'false',
      'master.peers': 'none',
      'master.volumeSizeLimitMB': 256,
      'volume.max': 32,
      'volume.minFreeSpace': '100MiB',
      'filer.localSocket': join(dir, 'filer.sock'),
      s3: 'true',
      's3.config': await project.write('seaweed/s3.json', JSON.stringify({ identities })),
      's3.localSocket': join(dir, 's3.sock'),
      's3.port.iceberg': 0,
    };
    for (const part of PARTS)
      for (const port of ['port', 'port.grpc']) flags[`${part}.${port}`] = await getPort({ host: HOST });
    const args = Object.entries(flags).map(([flag, value]) => `-${flag}=${value}`);
    const env = { AWS_EC2_METADATA_DISABLED: 'true' };
    const launched = project.launch(['server', ...args], env, [String(WEED)]);
    const seaweed = new Seaweed(launched, flags);
    await Promise.race([
      seaweed.create(bucket),
      launched.exited.then(() => Promise.reject(new Error(`SeaweedFS ended: ${launched.stderr.slice(-2000)}`))),
    ]);
    return seaweed;
  }

  /** It can be called again. */
  async stop(): Promise<void> {
    this.s3.destroy();
    await (this.stopped ??= this.kill());
  }

  private async kill(): Promise<void> {
    process.kill(this.launched.pid, 'SIGKILL');
    await this.launched.exited;
    // No flag moves these into the project.
    for (const part of PARTS)
      await rm(`/tmp/seaweedfs-${part}-grpc-${String(this.flags[`${part}.port.grpc`])}.sock`, { force: true });
  }

  private async create(Bucket: string): Promise<void> {
    const notYet = (): false => false;
    await until('SeaweedFS makes a bucket', () => this.s3.send(new CreateBucketCommand({ Bucket })).catch(notYet));
    const first = new PutObjectCommand({ Bucket, Key: 'first', Body: 'first' });
    await until('SeaweedFS takes an object', () => this.s3.send(first).catch(notYet));
  }
}
