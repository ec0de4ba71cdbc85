import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Task } from '#contracts';
import { send } from '../api/http.js';
import { formatBytes } from '../format.js';
import { Button, Empty, Notice, Time } from '../kit/index.js';

const SAVING_MILLIS = 60_000;

async function save(ref: string, name: string): Promise<void> {
  const bytes = await (await send({ path: '/v1/artifacts', query: { ref } })).blob();
  // A blob's URL has this page's origin, so with an agent's own media type it could be opened as a page and run.
  const href = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MILLIS);
}

export function Download({ reference, name }: { reference: string; name: string }): ReactNode {
  const { mutate, isPending, error } = useMutation({ mutationFn: () => save(reference, name) });
  return (
    <>
      <Button small icon="download" aria-label={`Download ${name}`} busy={isPending} onClick={() => mutate()}>
        Download
      </Button>
      {error && <Notice tone="bad">{error.message}</Notice>}
    </>
  );
}

export function Artifacts({ task: { artifacts } }: { task: Task }): ReactNode {
  if (artifacts.length === 0) return <Empty icon="download" title="This task has stored no artifact" />;
  return (
    <ul className="artifacts">
      {artifacts.toReversed().map(({ name, version, media_type, size, created_at, ref }) => (
        <li key={`${version} ${name}`} className="row">
          <div>
            <strong>{name}</strong>
            <div className="meta">
              <span>Version {version}</span>
              <span>{formatBytes(size)}</span>
              <span>{media_type}</span>
              <Time at={created_at} />
            </div>
          </div>
          <Download reference={ref} name={name} />
        </li>
      ))}
    </ul>
  );
}
