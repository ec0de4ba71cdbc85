import { useId, useRef, useState, type ComponentProps, type ReactNode } from 'react';
import { createPortal } from 'react-dom';
import type { Call } from '../api/http.js';
import { useChange } from '../api/queries.js';
import { Button } from './button.js';
import { Form } from './form.js';
import { Notice } from './states.js';

interface DialogButtonProps extends Pick<ComponentProps<typeof Button>, 'look' | 'icon' | 'small' | 'aria-label'> {
  label: string;
  title: string;
  /** On the button that does it. The default is `label`. */
  confirm?: string;
  /** What to send, given the dialog's named fields. What it throws is shown. */
  call: (fields: Partial<Record<string, string>>) => Call;
  onDone?: () => void;
  /** What will happen, and any fields. */
  children: ReactNode;
}

/** A button that asks before it changes something. The dialog stays open to show a refusal. */
export function DialogButton(props: DialogButtonProps): ReactNode {
  const { label, title, confirm = label, call, onDone, children, ...button } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const [open, setOpen] = useState(false);
  const [fault, setFault] = useState<string>();
  const change = useChange();

  async function submit(form: HTMLFormElement): Promise<void> {
    setFault(undefined);
    try {
      await change.mutateAsync(call(Object.fromEntries(new FormData(form)) as Record<string, string>));
      dialog.current?.close();
      onDone?.();
    } catch (error) {
      setFault((error as Error).message);
    }
  }

  return (
    <>
      <Button {...button} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {label}
      </Button>
      {/* Apart from its button, as a dialog stops being modal when the row that holds it moves. */}
      {open &&
        createPortal(
          <dialog
            aria-labelledby={heading}
            ref={(element) => {
              dialog.current = element;
              if (element && !element.open) element.showModal();
            }}
            onClose={() => {
              setOpen(false);
              setFault(undefined);
            }}
          >
            <Form onSubmit={(form) => void submit(form)}>
              <h2 id={heading}>{title}</h2>
              {children}
              {fault && <Notice tone="bad">{fault}</Notice>}
              <div className="row end">
                <Button onClick={() => dialog.current?.close()}>Close</Button>
                <Button type="submit" look={button.look === 'danger' ? 'danger' : 'primary'} busy={change.isPending}>
                  {confirm}
                </Button>
              </div>
            </Form>
          </dialog>,
          document.body,
        )}
    </>
  );
}
