/** Runs an installer's command to its end, and gives its output. */
export async function run(command: string, args: string[], cwd?: string): Promise<string> {
  // Loaded late: a start from the cache should not pay for it.
  const { execa } = await import('execa');
  const result = await execa(command, args, { cwd, env: { LC_ALL: 'C' }, stdin: 'ignore', reject: false });
  if (result.failed) throw new Error(result.stderr.trim() || result.shortMessage);
  return result.stdout;
}
