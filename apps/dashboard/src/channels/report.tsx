import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { ChannelReport, SuspensionView } from '#contracts';
import { seesAll, useMe } from '../api/me.js';
import { useGet } from '../api/queries.js';
import { plural } from '../format.js';
import { Notice } from '../kit/index.js';

export const TOP = 10;
export const MOST = 100;

/** It is never read for a `user`, who may not see it. */
export function useReport(limit: number | string = TOP): UseQueryResult<ChannelReport> {
  return useGet<ChannelReport>('/v1/channels', { limit }, { keep: true, enabled: seesAll(useMe()) });
}

export const suspensionsIn = ({ items }: ChannelReport): SuspensionView[] =>
  items.flatMap(({ suspensions }) => suspensions);

export function Unanswered({ report }: { report: ChannelReport }): ReactNode {
  const { length } = report.unanswered_partitions;
  if (length === 0) return null;
  return (
    <Notice tone="bad">
      No runtime answered for {plural(length, 'partition')}. What waits there is not counted, and may not be moving.
    </Notice>
  );
}
