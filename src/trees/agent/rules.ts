import type { Rule } from "../../contract/agents.ts";
import { newId, onlyMatch, prefixRange } from "../../store/ids.ts";
import type { Store } from "../../store/store.ts";
import { quoteWords } from "./commands.ts";

type Row = { id: string; path: string; words: string };

function toRule({ id, path, words }: Row): Rule {
  return { id, repository: path, prefix: quoteWords(JSON.parse(words)) };
}

/** Command prefixes that the user has allowed for good, each in one repository. */
export class Rules {
  constructor(private readonly store: Store) {}

  add(repository: { id: string; path: string }, words: string[]): Rule {
    const [row] = this.store.all<Row>(
      `INSERT INTO rules (id, repository, path, words) VALUES (?, ?, ?, ?)
       ON CONFLICT (repository, words) DO UPDATE SET path = excluded.path RETURNING id, path, words`,
      ...[newId(), repository.id, repository.path, JSON.stringify(words)],
    );
    return toRule(row as Row);
  }

  prefixes(repository: string): string[][] {
    const rows = this.store.all<Pick<Row, "words">>("SELECT words FROM rules WHERE repository = ?", repository);
    return rows.map((row) => JSON.parse(row.words));
  }

  list(): Rule[] {
    return this.store.all<Row>("SELECT id, path, words FROM rules ORDER BY path, words").map(toRule);
  }

  remove(reference: string): Rule {
    const sql = "SELECT id, path, words FROM rules WHERE id >= ? AND id < ? LIMIT 3";
    const rows = this.store.all<Row>(sql, ...prefixRange(reference));
    const row = onlyMatch(rows, { noun: "rule", reference, listCommand: "bridge rules" });
    this.store.run("DELETE FROM rules WHERE id = ?", row.id);
    return toRule(row);
  }
}
