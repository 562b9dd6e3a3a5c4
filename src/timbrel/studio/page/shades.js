// The colours of a spectrogram.

export const BANDS = 64;
const SHADES = [[12, 11, 29], [58, 28, 113], [170, 52, 122], [248, 133, 84], [253, 244, 190]];

/** Red, green, blue and opacity, for a share from 0 to 1. */
export function shade(share) {
  const position = Math.min(Math.max(share, 0), 0.999) * (SHADES.length - 1);
  const [low, high] = SHADES.slice(Math.floor(position));
  return [...low.map((value, index) => value + (high[index] - value) * (position % 1)), 255];
}
