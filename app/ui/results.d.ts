// What the views of results read of the API's answers, beside types.d.ts.

type Verdict = "stronger" | "weaker" | "unclear" | "too_few" | "not_sold" | "untested";

interface Row {
  /** From its page's `ids`. */
  id?: string;
  verdict?: Verdict;
}

interface Page<T> {
  ids?: string[];
}

interface Summary {
  baseline?: "job" | "rest";
  own_items?: Scores | null;
}

interface Suggestion {
  score: number | null;
}

/** An item with its measures. */
type MeasuredItem = Item & Record<string, unknown>;

interface Measure {
  /** A column's heading, and a few words under it. */
  title: string;
  term?: string;
  /** Its name away from the table, if the title is not enough. */
  label?: string;
  help: string;
  write: (number: number) => string;
  /** Whether its column gives way where there is little room. */
  isMinor?: boolean;
}
