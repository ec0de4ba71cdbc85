import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { parseEnv } from 'node:util';
import which from 'which';
import type { Fetched, Route } from './cache.js';
import { run } from './run.js';

/** The first is named after the program. */
type Packages = [string, ...string[]];

const DEBIAN_KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';

// The system's hooks refresh the system's own catalogues, and its settings may let unsigned packages in.
const PRIVATE_CONFIG = `
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
Acquire::AllowInsecureRepositories "false";
APT::Get::AllowUnauthenticated "false";
APT::Update::Error-Mode "any";
Acquire::Languages "none";
Debug::NoLocking "true";
`;

/** On Debian, the named later suites from the system's mirror; then, wherever there is apt, the system's own sources. */
export async function aptRoutes(packages: Packages, laterSuites: string[] = []): Promise<Route[]> {
  if (!(await which('apt-get', { nothrow: true }))) return [];
  const mirror = await debianMirror().catch(() => undefined);
  const later = (mirror ? laterSuites : []).map((suite): Route => ({
    source: `Debian ${suite}`,
    fetch: (folder) => unpack(packages, folder, `deb [signed-by=${DEBIAN_KEYRING}] ${mirror ?? ''} ${suite} main\n`),
  }));
  return [...later, { source: "the system's package sources", fetch: (folder) => unpack(packages, folder) }];
}

async function debianMirror(): Promise<string | undefined> {
  const system = parseEnv(await readFile('/etc/os-release', 'utf8')) as Partial<Record<string, string>>;
  if (system.ID !== 'debian') return undefined;
  const format = '$(REPO_URI) $(RELEASE) $(COMPONENT)';
  const sources = await run('apt-get', ['indextargets', '--no-release-info', '--format', format]);
  const ownSuites = [system.VERSION_CODENAME, 'oldstable', 'stable', 'testing'];
  const mains = sources
    .split('\n')
    .map((line) => line.split(' '))
    .filter(([, , component]) => component === 'main');
  // Vendors' repositories use these suite names too, so one that looks like a Debian mirror comes first.
  const candidates = ownSuites.flatMap((own) => mains.filter(([, suite]) => suite === own).map(([uri = '']) => uri));
  return candidates.find((uri) => /\/debian(\.list)?\/$/.test(uri)) ?? candidates[0];
}

/** Downloads packages with apt, which checks their signatures, and unpacks them without installing them. */
async function unpack(packages: Packages, folder: string, sourcesList?: string): Promise<Fetched> {
  const work = join(folder, 'apt');
  await mkdir(join(work, 'lists', 'partial'), { recursive: true });
  await writeFile(join(work, 'apt.conf'), PRIVATE_CONFIG);
  const options = [`Dir::State::Lists=${work}/lists`, `Dir::Cache=${work}`];
  if (sourcesList) {
    await writeFile(join(work, 'sources.list'), sourcesList);
    options.push(`Dir::Etc::SourceList=${work}/sources.list`, 'Dir::Etc::SourceParts=/dev/null');
  }
  const aptGet = (...args: string[]): Promise<string> =>
    run('apt-get', ['-c', 'apt.conf', ...options.flatMap((option) => ['-o', option]), ...args], work);

  const download = async (): Promise<void> => {
    // Another suite's libraries would not fit this system.
    const plan = sourcesList ? '' : await aptGet('install', '--simulate', '--no-install-recommends', ...packages);
    const missingLibraries = plan.match(/(?<=^Inst )lib\S+(?= \()/gm) ?? [];
    await aptGet('download', ...packages, ...missingLibraries);
  };
  // One broken source fails the update, though the rest may have the packages. If they do not, it is the cause.
  await aptGet('update').then(download, (failure: unknown) => download().catch(() => Promise.reject(failure as Error)));
  for (const file of await readdir(work)) {
    if (file.endsWith('.deb')) await run('dpkg', ['-x', join(work, file), join(folder, 'root')]);
  }
  await rm(work, { recursive: true });

  const files = (await readdir(folder, { recursive: true })).map((file) => join(folder, file));
  const program = files.find((file) => basename(file) === packages[0] && /\/s?bin$/.test(dirname(file)));
  if (!program) throw new Error('its package does not hold the program');
  const libraries = files.filter((file) => /\.so\.[\d.]+$/.test(file)).map((file) => dirname(file));
  return { program, libraries: [...new Set(libraries)] };
}
