const UNITS = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000 });

/** In its largest whole unit, such as `3m`. */
export function ageText(millis: number): string {
  const [unit, size] = UNITS.find(([, size]) => millis >= size) ?? ['s', 1000];
  return `${Math.floor(Math.max(0, millis) / size)}${unit}`;
}

/** Such as `3m ago` or `in 2d`. */
export function fromNow(time: string): string {
  const millis = Date.parse(time) - Date.now();
  return millis > 0 ? `in ${ageText(millis)}` : `${ageText(-millis)} ago`;
}
