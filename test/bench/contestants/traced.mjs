import { join } from 'node:path';
import handbrain from './handbrain.mjs';

const sink = join(import.meta.dirname, '../handlers/collector.mjs');

/** Handbrain with every trace exported, to a collector that only throws it away. */
export default {
  name: 'Traced',
  rivals: ['Handbrain'],

  describe: () => 'is Handbrain, exporting every span over OTLP',

  async start(options) {
    let url;
    const ready = (output) => (url = /^ready (\S+)\n/m.exec(output)?.[1]);
    const collector = await options.programs.start('the collector', [process.execPath, sink], { ready });
    const system = await handbrain.start({ ...options, env: { OTEL_EXPORTER_OTLP_ENDPOINT: url } });
    return { ...system, pids: { ...system.pids, collector } };
  },
};
