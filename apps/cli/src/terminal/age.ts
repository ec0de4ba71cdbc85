const UNITS = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000 });

const unitOf = (millis: number): [string, number] => UNITS.find(([, size]) => millis >= size) ?? ['s', 1000];

/** In its largest whole unit, such as `3m`. */
export function ageText(millis: number): string {
  const [unit, size] = unitOf(millis);
  return `${Math.floor(Math.max(0, millis) / size)}${unit}`;
}

/** Such as `3m ago` or `in 2d 23h`. What is left gets a second unit, or three days would soon read as two. */
export function fromNow(time: string): string {
  const millis = Date.parse(time) - Date.now();
  if (millis <= 0) return `${ageText(-millis)} ago`;
  const rest = millis % unitOf(millis)[1];
  return `in ${ageText(millis)}${rest >= 60_000 ? ` ${ageText(rest)}` : ''}`;
}
