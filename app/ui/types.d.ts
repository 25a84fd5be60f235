// What the workbench reads of the API's answers. /openapi.json describes them in full.

interface Problem {
  code: string;
  title: string;
  detail: string;
  columns?: string[];
  min_count_that_fits?: number;
  hint_details?: HintDetail[];
  choices?: Fields[];
  previews?: { description: string; first_baskets: string[][] }[];
}

interface HintDetail {
  code: string;
  // biome-ignore lint/suspicious/noExplicitAny: each code has its own values.
  values: Record<string, any>;
  change: Fields | null;
}

interface Hinted {
  hints: string[];
  hint_details: HintDetail[];
}

type Scalar = string | number | boolean;
type Fields = Record<string, Scalar | Scalar[] | null | undefined>;

interface Page<T> {
  results: T[];
  total: number;
  next_cursor: string | null;
}

interface Column {
  name: string;
  kind: "text" | "number" | "date";
  per: "transaction" | "item" | "line";
  distinct: number;
  has_days?: boolean;
  has_times?: boolean;
  first?: string | null;
  last?: string | null;
}

interface Item {
  item: string;
  label?: string | null;
  count?: number;
  columns?: Record<string, string>;
}

interface Profile extends Hinted {
  transactions: number;
  items: number;
  format: string;
  read_as: Fields;
  columns: Column[];
  catalog?: { columns: string[]; missing_items: number } | null;
  lookups?: { key: string; joins_on: string; columns: string[]; missing_keys: number }[];
  dropped: Record<string, { count: number; rows: number[] }>;
  merged_names: { item: string; spellings: string[] }[];
  basket_sizes: { min: number; median: number; max: number };
}

interface Resource {
  id: string;
  status: string;
  filename: string;
  names: string[];
  error: Problem | null;
  created_at: string;
  expires_at: string;
  links: { self: string } & Record<string, string>;
}

interface Dataset extends Resource, Profile {
  base_id: string | null;
  upload_bytes: number;
  sources: SourceFile[] | null;
  first_options: Fields;
}

interface SourceFile {
  field: string;
  filename: string;
  size: number;
}

interface ApiKey {
  id: string;
  /** Only in the answer that makes it. */
  key?: string;
  role: string;
  label: string | null;
  names: string[];
  origins: string[];
  columns: string[];
  created_at: string;
  links: { self: string };
}

interface Job extends Resource {
  kind: string;
  dataset_id: string;
  source_job_id: string | null;
  parameters: Fields;
  progress: { stage: string; fraction: number };
  result: Summary | null;
  dataset: Profile | null;
}

interface Scores {
  hit_rate: number;
  mrr: number;
  coverage: number;
}

/** The members of every kind of job's `result`. */
interface Summary extends Partial<Scores>, Hinted {
  transactions: number;
  seconds: Record<string, number>;
  rules?: number | null;
  itemsets?: number;
  min_count?: number;
  algorithm?: string;
  compression?: Compression;
  rungs?: Rung[];
  stopped_at_min_count?: number | null;
  other_transactions?: number;
  segments?: number | null;
  source_filename?: string;
  source_where?: string[];
  other_where?: string[] | null;
  shared_transactions?: number;
  baskets?: number;
  popular?: Scores;
  beats_popular?: boolean;
  too_small?: number;
  learnt_from?: number | null;
}

interface Rung {
  min_support: number;
  min_count: number;
  itemsets: number;
}

interface Compression {
  uncompressed_bytes: number;
  compressed_bytes: number;
  percent_saved: number;
  peak_bytes: number;
  vectors: { original: number; complement: number } | null;
  intersections: { both_original: number; mixed: number; both_complement: number } | null;
  levels: { length: number; candidates: number; frequent: number }[] | null;
}

type Labels = (string | null)[];

/** A rule or an itemset. */
interface Row {
  items?: string[];
  labels?: Labels;
  antecedent?: string[];
  antecedent_labels?: Labels;
  consequent?: string[];
  consequent_labels?: Labels;
  segment?: string;
  other_lacks_item?: boolean;
  count: number;
  [column: string]: unknown;
}

interface Receipt {
  id: string | number;
  items: string[];
  labels?: Labels;
  value?: number;
  columns?: Record<string, string>;
}

interface Suggestion extends Item {
  rule: Row | null;
}

// The workbench's own shapes.

interface Hint extends HintDetail {
  sentence: string;
}

/** A file, and the field of the request that it goes in. */
type FilePart = [field: string, file: File];

type Child = Node | string | false | null | undefined | Child[];

/** What every view is given. `signal` fires when the user leaves it. */
interface Route {
  query: URLSearchParams;
  signal: AbortSignal;
}

/** What a view of a data set, or of a succeeded job on it, is given. */
interface ViewContext extends Route {
  /** The address that its tabs are under. */
  path: string;
  datasetId: string;
  profile: Profile;
  /** The number of baskets in its selection. */
  baskets: number;
  /** The API's paths of its items and transactions, with its selection. */
  items: string;
  transactions: string;
  job?: Job;
  /** The comparison of that job's rules, if one is showing. */
  comparison?: Job;
}

interface JobContext extends ViewContext {
  job: Job;
}

interface View {
  content: Child;
  title?: string;
  /** Follows a change of the address's query, without being built again. */
  update?: (query: URLSearchParams) => Promise<void>;
  /** Where the panel of a rule or an item takes its data from. */
  context?: ViewContext;
}
