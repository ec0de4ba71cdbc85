import { ACT_KINDS, auditIndex, range, type ActKind } from '#contracts';
import { keys } from '../keys.js';

// Part of the stored format. Acts on tasks lie in their partitions, and what the gateway records lies in the first.

export const HOME = 0;

export const kindIndex = (tenant: string, kind: ActKind): string => `${auditIndex(tenant)}:${kind}`;

export const isKindIndex = (name: string): boolean => name.split(':').length > 2;

export const trailKeys = (tenant: string, partitions: number): string[] => [
  ...range(0, partitions - 1).map((partition) => keys.index(partition, auditIndex(tenant))),
  ...ACT_KINDS.map((kind) => keys.index(HOME, kindIndex(tenant, kind))),
];
