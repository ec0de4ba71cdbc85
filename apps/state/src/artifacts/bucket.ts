import type { Readable } from 'node:stream';
import {
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import type { S3ServiceException } from '@aws-sdk/client-s3';
import { Refusal } from '#contracts';
import type { Environment } from '#service';
import type { Logger } from '#telemetry';
import { isChunkKey, readChunk, type ChunkStore } from './chunk-store.js';

/** Less than a caller waits for state, so that it hears what the trouble is. */
const TIMEOUT = 4000;
const DELETED_AT_ONCE = 32;
const TEMPORARY = [408, 429, 500, 502, 503, 504];

const inTime = (): { abortSignal: AbortSignal } => ({ abortSignal: AbortSignal.timeout(TIMEOUT) });

/** An object for each chunk, in a bucket with the S3 API. */
export class Bucket implements ChunkStore {
  private readonly s3: S3Client;

  /** `prefix` is empty, or ends with a slash. */
  constructor(
    private readonly name: string,
    private readonly prefix: string,
    env: Environment,
    private readonly log: Pick<Logger, 'warn'>,
  ) {
    const ownServer = Boolean(env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL);
    this.s3 = new S3Client({
      forcePathStyle: ownServer,
      region: env.AWS_REGION || env.AWS_DEFAULT_REGION || (ownServer ? 'us-east-1' : undefined),
      // Callers repeat their requests, and know when to stop.
      maxAttempts: 1,
      // Not every server knows these checksums, and a chunk's name is a better one.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
    });
  }

  /** A bucket that is only away does not stop the work that needs no artifacts. */
  async onModuleInit(): Promise<void> {
    try {
      await this.s3.send(new ListObjectsV2Command({ Bucket: this.name, Prefix: this.prefix, MaxKeys: 1 }), inTime());
    } catch (error) {
      const { temporary, message } = this.refusal(error);
      if (!temporary) throw new Error(`HANDBRAIN_ARTIFACTS: ${message}`, { cause: error });
      this.log.warn(message);
    }
  }

  onApplicationShutdown(): void {
    this.s3.destroy();
  }

  async put(key: string, bytes: Buffer): Promise<void> {
    try {
      await this.s3.send(new PutObjectCommand({ Bucket: this.name, Key: this.prefix + key, Body: bytes }), inTime());
    } catch (error) {
      throw this.refusal(error);
    }
  }

  async get(key: string): Promise<Buffer | undefined> {
    try {
      const { Body } = await this.s3.send(
        new GetObjectCommand({ Bucket: this.name, Key: this.prefix + key }),
        inTime(),
      );
      return await readChunk(Body as Readable);
    } catch (error) {
      if ((error as Error).name === 'NoSuchKey') return undefined;
      throw this.refusal(error);
    }
  }

  async *list(): AsyncGenerator<string> {
    let ContinuationToken: string | undefined;
    do {
      const request = new ListObjectsV2Command({ Bucket: this.name, Prefix: this.prefix, ContinuationToken });
      const page = await this.s3.send(request, inTime()).catch((error: unknown) => Promise.reject(this.refusal(error)));
      yield* (page.Contents ?? []).map(({ Key = '' }) => Key.slice(this.prefix.length)).filter(isChunkKey);
      ContinuationToken = page.NextContinuationToken;
    } while (ContinuationToken);
  }

  /** One by one, as deleting several in one request takes a checksum that not every server knows. */
  async removeAll(folder: string): Promise<void> {
    const Bucket = this.name;
    const list = { Bucket, Prefix: this.prefix + folder, MaxKeys: DELETED_AT_ONCE };
    try {
      for (let more = true; more;) {
        const { Contents = [], IsTruncated = false } = await this.s3.send(new ListObjectsV2Command(list), inTime());
        await Promise.all(Contents.map(({ Key }) => this.s3.send(new DeleteObjectCommand({ Bucket, Key }), inTime())));
        more = IsTruncated;
      }
    } catch (error) {
      throw this.refusal(error);
    }
  }

  private refusal(error: unknown): Refusal {
    const { name, message, code, $metadata } = error as NodeJS.ErrnoException & Partial<S3ServiceException>;
    const status = $metadata?.httpStatusCode;
    const silent = name === 'AbortError' || name === 'TimeoutError';
    const cause = silent ? 'it does not answer' : `${code ?? name}: ${message}`;
    // Without a status, it is the network's fault if it has a code, and otherwise that of the settings.
    const away = silent || (status ? TEMPORARY.includes(status) : code !== undefined && code !== 'ERR_INVALID_URL');
    return away
      ? new Refusal('unavailable', `The bucket "${this.name}" is unavailable: ${cause}`)
      : new Refusal('internal', `State cannot use the bucket "${this.name}": ${cause}`);
  }
}
