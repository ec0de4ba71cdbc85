import type { ReactNode } from 'react';

interface FormProps {
  onSubmit: (form: HTMLFormElement) => void;
  className?: string;
  children: ReactNode;
}

/** It stays on the page. A dialog's form may lie within another, which must not hear of it. */
export function Form({ onSubmit, className = 'stack', children }: FormProps): ReactNode {
  return (
    <form
      className={className}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        onSubmit(event.currentTarget);
      }}
    >
      {children}
    </form>
  );
}
