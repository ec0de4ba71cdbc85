import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import type { Command } from 'commander';
import { assertArtifactFits, DEFAULT_MEDIA_TYPE } from '#contracts';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { connect } from '../connection.js';
import { safeLine } from '../terminal/text.js';

export function addPut(artifacts: Command): void {
  daily(artifacts, 'put', {
    description: 'Store a file of up to 2 GiB, and print its reference',
    json: 'its reference, media type, size and digest',
    examples: ['scan.pdf --media-type application/pdf'],
  })
    .argument('<file>', 'the file, or - for stdin')
    .option('--media-type <type>', 'what kind of bytes they are', DEFAULT_MEDIA_TYPE)
    .action(async (file: string, options: DailyOptions & { mediaType: string }) => {
      const client = await connect(options.data);
      const source = file === '-' ? process.stdin : await streamOf(file);
      const artifact = await client.artifacts.put(source, { media_type: options.mediaType });
      print(options, artifact, safeLine(artifact.ref));
    });
}

async function streamOf(file: string): Promise<Readable> {
  try {
    const handle = await open(file);
    const stats = await handle.stat();
    if (stats.isDirectory()) throw new Error('it is a folder');
    assertArtifactFits(stats.size);
    return handle.createReadStream();
  } catch (cause) {
    throw new Error(`Cannot store ${file}: ${(cause as Error).message}`, { cause });
  }
}
