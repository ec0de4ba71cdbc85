import { useEffect, useState, type ReactNode } from 'react';
import { signInFault } from '../api/http.js';
import { signIn } from '../api/sign-in.js';
import { Button, Field, Form, Notice } from '../kit/index.js';
import logo from '../logo.svg';
import { useStore } from '../store.js';

export function SignIn(): ReactNode {
  const fault = useStore(signInFault);
  const [typed, setTyped] = useState('');
  const [busy, setBusy] = useState(false);
  useEffect(() => {
    document.title = 'Sign in · Handbrain';
  }, []);

  function submit(): void {
    setBusy(true);
    signIn(typed.trim())
      .catch((error: unknown) => signInFault.set((error as Error).message))
      .finally(() => setBusy(false));
  }

  return (
    <main className="gate">
      <Form className="card stack" onSubmit={() => submit()}>
        <img src={logo} alt="" width={36} height={36} />
        <h1>Sign in to Handbrain</h1>
        <p className="muted">
          Open the link that <code>handbrain up</code> or <code>handbrain dashboard</code> prints, or paste a token.
        </p>
        {fault && <Notice tone="bad">{fault}</Notice>}
        <Field label="Token" hint="It stays in this browser until you sign out.">
          <input
            type="password"
            autoComplete="off"
            autoFocus
            required
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
        </Field>
        <Button type="submit" look="primary" busy={busy}>
          Sign in
        </Button>
      </Form>
    </main>
  );
}
