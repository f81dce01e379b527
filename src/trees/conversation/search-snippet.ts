import { placesOfWords, splitHumps, wordsOf } from "./search-words.ts";

const before = 50;
const length = 180;
const sliceLength = 4000;

type Mark = [start: number, end: number];

/** Where any of `phrases` stands in `text`, in order. */
function findMarks(text: string, phrases: string[][]): Mark[] {
  const whole = [...placesOfWords(text)].map((place) => ({ text: place[0], start: place.index }));
  const parts = whole.flatMap(({ text, start }) => {
    let next = start;
    return splitHumps(text)
      .split(" ")
      .map((part) => {
        next += part.length;
        return { text: part, start: next - part.length };
      });
  });
  const marks: Mark[] = [];
  for (const places of parts.length > whole.length ? [whole, parts] : [whole]) {
    const words = places.map((place) => wordsOf(place.text).join(" "));
    for (const [index, first] of places.entries()) {
      const phrase = phrases.find((each) => each.every((word, offset) => words[index + offset] === word));
      const last = phrase && places[index + phrase.length - 1];
      if (last) marks.push([first.start, last.start + last.text.length]);
    }
  }
  marks.sort((a, b) => a[0] - b[0] || b[1] - a[1]);
  let covered = 0;
  return marks.filter(([start, end]) => {
    if (start < covered) return false;
    covered = end;
    return true;
  });
}

/** Looking word by word is slow, so only slices that hold a phrase's words are looked at that way. */
function firstMatch(text: string, phrases: string[][]): number {
  for (let start = 0; start < text.length; start += sliceLength) {
    const slice = text.slice(start, start + sliceLength + length);
    const lower = slice.toLowerCase();
    const exact = phrases.map((phrase) => lower.indexOf(phrase[0] ?? "")).filter((at) => at !== -1);
    const near = Math.max(0, Math.min(...exact) - before);
    const [quick] = exact.length > 0 ? findMarks(slice.slice(near, near + length), phrases) : [];
    if (quick) return start + near + quick[0];
    const folded = wordsOf(slice).join("");
    const [mark] = phrases.some((phrase) => folded.includes(phrase.join(""))) ? findMarks(slice, phrases) : [];
    if (mark) return start + mark[0];
  }
  return 0;
}

/** One line of `text` around the first thing that `typed` matches, and where the matches are in that line. */
export function snippetOf(text: string, typed: string): { snippet: string; marks: Mark[] } {
  const phrases = typed
    .split(/\s+/)
    .flatMap((term) => [wordsOf(term), wordsOf(splitHumps(term))])
    .filter((phrase) => phrase.length > 0);
  const start = Math.max(0, firstMatch(text, phrases) - before);
  const line = text
    .slice(start, start + length)
    .replace(/^\p{Cs}|\p{Cs}$/gu, "")
    .replace(/\s+/g, " ")
    .trim();
  const snippet = `${start > 0 ? "…" : ""}${line}${start + length < text.length ? "…" : ""}`;
  return { snippet, marks: findMarks(snippet, phrases) };
}
