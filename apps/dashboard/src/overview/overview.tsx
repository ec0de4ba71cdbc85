import type { ReactNode } from 'react';
import { Page } from '../kit/index.js';
import { Attention } from './attention.js';
import { History } from './history.js';
import './overview.css';

export function Overview(): ReactNode {
  return (
    <Page title="Overview">
      <Attention />
      <History />
    </Page>
  );
}
