export function median(values) {
  const sorted = Float64Array.from(values).sort();
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

export function percentile(values, percent) {
  return Float64Array.from(values).sort()[Math.ceil((values.length * percent) / 100) - 1];
}
