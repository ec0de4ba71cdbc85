import type { ComponentType } from 'react';
import type { Me } from '#contracts';
import { Agents } from '../agents/agents.js';
import { seesAll } from '../api/me.js';
import { Channels } from '../channels/channels.js';
import { Inbox } from '../inbox/inbox.js';
import type { IconName } from '../kit/index.js';
import { Overview } from '../overview/overview.js';
import { Tasks } from '../tasks/tasks.js';

export interface Section {
  /** Its address is `#/NAME`, and that of one thing in it `#/NAME/ID`. */
  name: IconName;
  page: ComponentType<{ id?: string }>;
  /** Who may use it. The default is everyone. */
  for?: (me: Me) => boolean;
}

/** The first that a reader may use is their home. */
const SECTIONS: Section[] = [
  { name: 'overview', page: Overview, for: seesAll },
  { name: 'tasks', page: Tasks },
  { name: 'inbox', page: Inbox },
  { name: 'channels', page: Channels, for: seesAll },
  { name: 'agents', page: Agents },
];

export const sectionsFor = (me: Me): Section[] => SECTIONS.filter((section) => section.for?.(me) ?? true);
