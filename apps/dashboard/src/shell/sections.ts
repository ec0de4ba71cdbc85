import type { ComponentType } from 'react';
import type { Me } from '#contracts';
import { Inbox } from '../inbox/inbox.js';
import type { IconName } from '../kit/index.js';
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
  { name: 'tasks', page: Tasks },
  { name: 'inbox', page: Inbox },
];

export const sectionsFor = (me: Me): Section[] => SECTIONS.filter((section) => section.for?.(me) ?? true);
