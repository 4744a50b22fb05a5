// Finds where two versions of a long text differ.

/** `text` takes the place of the code units from `start` to `end` of the old version. */
export interface Stretch {
  start: number;
  end: number;
  text: string;
}

const LONGEST_STEP = 1 << 16;

/** The stretch may split a surrogate pair. */
export function changedStretch(old: string, next: string): Stretch {
  const shorter = Math.min(old.length, next.length);
  const start = sharedLength(shorter, (from, to) => old.slice(from, to) === next.slice(from, to));
  const fromEnd = (text: string, from: number, to: number): string => text.slice(text.length - to, text.length - from);
  const tail = sharedLength(shorter - start, (from, to) => fromEnd(old, from, to) === fromEnd(next, from, to));
  return { start, end: old.length - tail, text: next.slice(start, next.length - tail) };
}

/** An engine compares two slices many times as fast as a loop compares their characters, so this takes long steps first. */
function sharedLength(most: number, isShared: (from: number, to: number) => boolean): number {
  let length = 0;
  for (let step = LONGEST_STEP; step >= 1; step /= 2) {
    while (length + step <= most && isShared(length, length + step)) length += step;
  }
  return length;
}
