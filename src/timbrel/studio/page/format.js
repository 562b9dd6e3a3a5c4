// Numbers as people read them.

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export const duration = (seconds) =>
  seconds < 1 ? `${Math.round(1000 * seconds)} ms` : `${seconds.toFixed(1)} s`;

/** A position in a recording, as 1:02.345 or 1:01:02.345. */
export const clock = (seconds) => {
  const hours = Math.floor(seconds / 3600);
  const rest = new Date(1000 * seconds).toISOString().slice(14, 23);
  return hours ? `${hours}:${rest}` : rest.replace(/^0/, "");
};

export const roughClock = (seconds) => clock(seconds).slice(0, -4);
