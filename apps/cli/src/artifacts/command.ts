import type { Command } from 'commander';

export function addArtifacts(_program: Command): void {
  return;
}
