import type { ReactNode } from 'react';
import type { Me } from '#contracts';
import { token } from '../api/http.js';
import { SignedIn } from '../api/me.js';
import { useGet } from '../api/queries.js';
import { redeeming } from '../api/sign-in.js';
import { Loaded, Loading } from '../kit/index.js';
import { useStore } from '../store.js';
import { Frame } from './frame.js';
import { SignIn } from './sign-in.js';
import './shell.css';

export function App(): ReactNode {
  const bearer = useStore(token);
  if (useStore(redeeming)) return <Loading />;
  return bearer === null ? <SignIn /> : <Session key={bearer} />;
}

function Session(): ReactNode {
  const me = useGet<Me>('/v1/me', undefined, { every: false });
  if (!me.data) {
    return (
      <main className="gate">
        <Loaded query={me}>{() => null}</Loaded>
      </main>
    );
  }
  return (
    <SignedIn value={me.data}>
      <Frame />
    </SignedIn>
  );
}
