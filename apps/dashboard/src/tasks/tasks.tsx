import type { ReactNode } from 'react';
import { TaskPage } from '../task/page.js';
import { TaskList } from './list.js';

export const Tasks = ({ id }: { id?: string }): ReactNode => (id === undefined ? <TaskList /> : <TaskPage id={id} />);
