import type { ReactNode } from 'react';

const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5';

const PATHS = {
  overview: 'M1.5 8.5h3l2-5.5l3 10l2-4.5h3',
  tasks: 'M2.5 2.5h7v3h-7zM4.5 5.5v6.5h3M4.5 8.5h3M9.5 8.5h4M9.5 12h4',
  inbox: 'M2 9l1.8-6h8.4L14 9v4H2zM2 9h3.5l1 1.8h3l1-1.8H14',
  channels: 'M2 4h8M2 8h12M2 12h5M12 6l2 2l-2 2',
  agents: 'M3 5.5h10V13H3zM8 5.5v-3M6 8.5v1M10 8.5v1M1.25 8.5v2M14.75 8.5v2',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9M10.3 10.3L13.5 13.5',
  chevron: 'M6 4l4 4l-4 4',
  close: 'M4 4l8 8M12 4l-8 8',
  check: 'M3 8.5l3.2 3.2L13 4.5',
  copy: 'M5.5 5.5h8v8h-8zM3 10.5h-.5v-8h8V3',
  download: 'M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10',
  retry: 'M13.3 9A5.4 5.4 0 1 1 12 4.4L13.5 6M13.5 2.5V6H10',
  alert: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01',
  clock: `${RING}M8 4.75V8l2.2 1.4`,
  done: `${RING}M5.3 8.2l1.9 1.9l3.5-3.9`,
  stop: `${RING}M3.7 3.7l8.6 8.6`,
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  play: 'M4.5 3l8 5l-8 5z',
  person: 'M8 2.5a2.6 2.6 0 1 0 0 5.2a2.6 2.6 0 1 0 0-5.2M3 13.5c.5-2.4 2.4-3.5 5-3.5s4.5 1.1 5 3.5',
  light:
    'M8 5.3a2.7 2.7 0 1 0 0 5.4a2.7 2.7 0 1 0 0-5.4M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7',
  dark: 'M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a5 5 0 0 0 7 7z',
  system: 'M2 3h12v8H2zM5.5 13.5h5',
  leave: 'M6.5 2.5H3v11h3.5M6.5 8h7M11 5.5L13.5 8L11 10.5',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden>
      <path d={PATHS[name]} />
    </svg>
  );
}
