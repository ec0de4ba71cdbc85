import { context, ROOT_CONTEXT } from '@opentelemetry/api';
import { ExportResultCode } from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import type { Logger } from 'pino';

const QUIET_FOR = 300_000;

/** It reads its headers, timeout, compression and certificates from the environment, and tells seldom of a failure. */
export class Exporter extends OTLPTraceExporter {
  private quietUntil = 0;

  constructor(
    private readonly url: string,
    private readonly log: Logger,
  ) {
    super({ url });
  }

  override export(...[spans, done]: Parameters<OTLPTraceExporter['export']>): void {
    super.export(spans, (result) => {
      if (result.code !== ExportResultCode.SUCCESS) this.complain(result.error);
      done(result);
    });
  }

  private complain(error?: Error & { code?: unknown }): void {
    if (performance.now() < this.quietUntil) return;
    this.quietUntil = performance.now() + QUIET_FOR;
    // The code is a status or a system error. A collector's own words might repeat a header.
    const about = { collector: new URL(this.url).origin, cause: error?.code ?? error?.message };
    // The line is not about the span that happened to begin the batch.
    context.with(ROOT_CONTEXT, () => this.log.warn(about, 'Spans could not be exported, and are dropped'));
  }
}
