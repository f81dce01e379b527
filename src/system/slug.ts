const maxSlugChars = 40;

export function slugOf(title: string): string {
  const plain = title.slice(0, 1000).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = (plain.match(/[a-z0-9]+/g) ?? []).join("-");
  const slug = words.length > maxSlugChars ? words.slice(0, maxSlugChars + 1).replace(/-[^-]*$|.$/, "") : words;
  // "last" already names a session.
  return slug === "" || slug === "last" ? "task" : slug;
}

export function firstFree(stem: string, isTaken: (slug: string) => boolean): string {
  let slug = stem;
  for (let suffix = 2; isTaken(slug); suffix++) slug = `${stem}-${suffix}`;
  return slug;
}
