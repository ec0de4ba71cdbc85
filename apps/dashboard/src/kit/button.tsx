import { useState, type ComponentProps, type ReactNode } from 'react';
import { Icon, type IconName } from './icon.js';

interface ButtonProps extends ComponentProps<'button'> {
  look?: 'primary' | 'danger' | 'quiet';
  icon?: IconName;
  small?: boolean;
  /** It does nothing for now, but unlike a disabled button keeps the focus. */
  busy?: boolean;
}

/** One that has only an icon needs an `aria-label`. */
export function Button({ look, icon, small, busy, children, onClick, ...rest }: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      className="button"
      title={rest['aria-label']}
      data-look={look}
      data-small={small}
      data-bare={children === undefined || undefined}
      aria-disabled={busy}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function CopyButton({ text, label }: { text: string; label: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  // Over plain HTTP to another machine, a browser has no clipboard.
  if (!isSecureContext) return null;
  return (
    <Button
      look="quiet"
      small
      icon={copied ? 'check' : 'copy'}
      aria-label={copied ? 'Copied' : label}
      onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(true))}
      onBlur={() => setCopied(false)}
    />
  );
}
