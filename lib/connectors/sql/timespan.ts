/** A length in ten-millionths of a second, as `[-][d.]hh:mm:ss[.fffffff]`. */
export function formatTimespan(ticks: bigint): string {
  const length = ticks < 0n ? -ticks : ticks;
  const seconds = length / 10_000_000n;
  const days = seconds / 86_400n;
  const clock = [(seconds / 3600n) % 24n, (seconds / 60n) % 60n, seconds % 60n]
    .map((part) => String(part).padStart(2, '0'))
    .join(':');
  const fraction = `.${String(length % 10_000_000n).padStart(7, '0')}`.replace(/\.?0*$/, '');
  return `${ticks < 0n ? '-' : ''}${days ? `${days}.` : ''}${clock}${fraction}`;
}
