import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { queries } from './api/queries.js';
import { redeemLink } from './api/sign-in.js';
import { App } from './shell/app.js';

redeemLink();
addEventListener('hashchange', redeemLink);

createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
