// The data that html.cpp and comparison_json.cpp put in the page. schema/report.schema.json describes most of it.

type Basis = "measured" | "derived" | "estimated";
type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: any) => void)>;

/** Numbers that may be unknown, each with its basis or the reason that it is missing. */
type Figures<Name extends string> = { [N in Name]?: number } & {
  basis: { [N in Name]?: Basis };
  missing: { [N in Name]?: string };
};

interface Spread {
  samples: number;
  low: number;
  high: number;
}
type Traffic = Figures<"dram_read" | "dram_write" | "dram_total" | "dram_write_deferred"> & {
  read_spread?: Spread;
  write_spread?: Spread;
  caveat: string;
};

interface LedgerLine {
  cause: string;
  bytes: number;
  basis?: Basis;
}
interface Ledger {
  read: LedgerLine[];
  write: LedgerLine[];
  partial: string;
  miss_counts?: { by_lookups: number; by_fills: number; gap: number; used: "fills" | "lookups" };
}
interface Client {
  client: string;
  dram_read?: number;
  dram_write?: number;
  basis: Basis;
  note: string;
}
interface BufferTraffic {
  argument?: number;
  pointer?: number;
  name: string;
  l2_read?: number;
  l2_write?: number;
  dram_read?: number;
  basis: Basis;
  note: string;
}
interface KernelLine {
  file?: string;
  line?: number;
  instruction?: number;
  requested_read: number;
  requested_write: number;
  sector_read: number;
  sector_write: number;
  unused: number;
  tensors: string[];
  inlined_at: string[];
  pattern?: { id: string; text: string };
}
interface SourceText {
  file: string;
  line: number;
  text: string;
}
interface TensorFootprint {
  argument?: number;
  name: string;
  read: number;
  write: number;
  basis: Basis;
}
type Footprint = Figures<"read" | "write" | "times_read" | "times_written"> & {
  launches: number;
  tensors: TensorFootprint[];
  notes: string[];
};
interface Finding {
  id: string;
  text: string;
  next_step: string;
  actionable: boolean;
  total_bytes: number;
  kernel?: number;
}
interface NvtxShare {
  path: string;
  launches: number;
  total_ns: number;
}
interface RankShare {
  process: number;
  rank?: number;
  launches: number;
  total_ns: number;
  dram_read?: number;
  dram_write?: number;
  has_ledger: boolean;
  outlier: boolean;
}
interface Counter {
  name: string;
  role: string;
  value?: number;
  spread: Spread;
}
interface RankRange {
  low: number;
  median: number;
  high: number;
}

interface Entry {
  name: string;
  short_name: string;
  kind: string;
  variant: string;
  graph: string;
  gpu_model: number;
  launches: number;
  total_ns: number;
  time_basis?: Basis;
  nvtx: NvtxShare[];
}

type Row = Entry &
  Figures<"total_read" | "total_write" | "total_dram" | "peak_fraction" | "flops_per_second" | "bytes_per_flop"> & {
    shape: string;
    /** Empty unless the run has several models of GPU. */
    gpu: string;
    bottleneck: string;
    across_ranks?: {
      count: number;
      outliers: number[];
      total_ns?: RankRange;
      dram_read?: RankRange;
      dram_write?: RankRange;
    };
    /** Added when the page opens. */
    index: number;
    findings: Finding[];
    shares_name: boolean;
    first_of_name: number;
    /** Tells apart entries that look the same. */
    twin?: number;
    /** Of a node: its graph. */
    parent?: Row;
    /** Of a row that is a sum. */
    title?: Child;
    time_basis?: Basis;
  };

type Kernel = Entry &
  Figures<"total_read" | "total_write" | "total_dram"> & {
    grid: number[];
    block: number[];
    shared_bytes: number;
    registers: number;
    local_bytes: number;
    call_site: string;
    counted_launches: number;
    min_ns: number;
    max_ns: number;
    live: Traffic;
    cold: Traffic;
    warm: Traffic;
    study: { method: string; reason: string };
    ledger: Ledger;
    cold_to_live: Ledger;
    flow: Figures<"sm_read" | "sm_write" | "l2_read" | "l2_write">;
    throughput: Figures<
      | "bytes_per_second"
      | "peak_fraction"
      | "flops"
      | "tensor_flops"
      | "flops_per_second"
      | "bytes_per_flop"
      | "arithmetic_fraction"
    >;
    bottleneck?: { id: string; text: string };
    clients: Client[];
    buffers: BufferTraffic[];
    lines?: KernelLine[];
    footprint?: Footprint;
    source?: SourceText[];
    findings: Finding[];
    explanation: string[];
    ranks: RankShare[];
    counters: Counter[];
  };

interface Device {
  ordinal: number;
  name?: string;
  chip?: string;
  uuid?: string;
  pci_address?: string;
  compute_major?: number;
  compute_minor?: number;
  sm_count?: number;
  sm_clock_khz?: number;
  memory_clock_khz?: number;
  memory_bus_bits?: number;
  memory_bytes?: number;
  l2_bytes?: number;
  l2_partitions?: number;
  max_persisting_bytes?: number;
  max_window_bytes?: number;
  ecc?: boolean;
  display?: boolean;
  other_processes: string[];
  visible_uuids: string[];
}

type GpuModel = Figures<"peak_bytes_per_second" | "peak_flops_per_second"> & { label: string };

interface Process {
  rank?: number;
  world_size?: number;
  host: string;
  pid: number;
  complete: boolean;
  mode: string;
  source: string;
  job: string;
  command: string;
  settings: string;
  tool_version: string;
  driver_version: string;
  cuda_version: string;
  cupti_version: string;
  start_unix_ns?: number;
  duration_ns?: number;
  devices: Device[];
}

interface TimelinePoint {
  start_ns: number;
  duration_ns: number;
  dram_read: number;
  dram_write: number;
  pcie_read?: number;
  pcie_write?: number;
}

interface Moved {
  dram_read: number;
  dram_write: number;
}
/** `folded` is the name with a star for a layer's number. */
interface Frame {
  kind: string;
  name: string;
  folded: string;
  file?: string;
  line?: number;
}
interface Tensor {
  name: string;
  folded: string;
  role: string;
  bytes: number;
  basis: Basis;
  /** Added when the page opens. */
  index: number;
}
interface SiteWork extends Moved {
  phase: string | null;
  launches: number;
  total_ns: number;
  basis: Basis;
}
interface StoredSite extends Omit<SiteWork, keyof Moved>, Partial<Moved> {
  frames: number[];
  function?: number;
  module?: number;
  operator?: number;
  kernels: number[];
  transfers: number[];
  tensors: (Moved & { tensor: number })[];
}
interface Site extends SiteWork {
  frames: Frame[];
  function?: Frame;
  module?: Frame;
  operator?: Frame;
  rows: Row[];
  uses: (Moved & { tensor: Tensor })[];
  is_counted: boolean;
}
type SiteSum = Figures<"total_read" | "total_write" | "total_dram"> & {
  launches: number;
  total_ns: number;
  time_basis?: Basis;
};
interface FlowEdge {
  from?: number;
  to?: number;
  tensor?: number;
  bytes: number;
  saved: boolean;
}
interface Opportunity {
  id: string;
  text: string;
  next_step: string;
  scopes: string[];
  tensors: string[];
  kernels: number[];
  transfers: number[];
  step_bytes: number;
  step_ns: number | null;
  sites: number[];
  edges: FlowEdge[];
}
interface Program {
  opportunities: Opportunity[];
  frames: Frame[];
  sites: Site[];
  tensors: Tensor[];
  sources: Record<string, Record<number, string>>;
}
type Steps = Figures<"dram_read" | "dram_write" | "gpu_ns" | "wall_ns" | "peak_fraction"> & {
  count: number;
  launches: number;
  floor?: number;
  roles: Record<string, number>;
};

type Run = Figures<
  | "total_read"
  | "total_write"
  | "total_dram"
  | "background_bytes_per_second"
  | "peak_bytes_per_second"
  | "peak_flops_per_second"
> & {
  tool_version: string;
  complete: boolean;
  verdict: string[];
  verdict_kernels: { text: string; kernel: number }[];
  notices: { id: string; text: string }[];
  findings: Finding[];
  clients: Client[];
  processes: Process[];
  gpu_models: GpuModel[];
  missing_ranks: number[];
  timeline: TimelinePoint[];
  timeline_basis: Basis;
  read_outside_timeline?: number;
  written_outside_timeline?: number;
  total_write_by_others?: number;
  entries_per_block: number;
  rows: Row[];
  steps?: Steps;
  frames?: Frame[];
  sites?: StoredSite[];
  tensors?: Tensor[];
  opportunities?: Opportunity[];
  sources?: Program["sources"];
  /** Added when the page opens. */
  program?: Program;
};

type Change = Figures<"old" | "new"> & { delta?: number; noise?: number; significant: boolean; causes: LedgerLine[] };
interface DiffSide {
  label: string;
  names: string[];
  launches: number;
  caveat: string;
}
interface DiffEntry {
  status: "changed" | "added" | "removed" | "unchanged";
  matched_by?: string;
  old?: DiffSide;
  new?: DiffSide;
  per: "launch" | "run";
  traffic: "cold" | "live";
  time_ns: Change;
  dram_read: Change;
  dram_write: Change;
  dram_total: Change;
  live_dram_read: Change;
  live_dram_write: Change;
  all_launches: { dram_read: Change; dram_write: Change; dram_total: Change };
}
interface Diff {
  old: string;
  new: string;
  warnings: string[];
  caveats: { old: string[]; new: string[] };
  step?: { text: string };
  gone: { id: string; text: string; step_bytes: number }[];
  total: { time_ns: Change; dram_read: Change; dram_write: Change; dram_total: Change };
  kernels: DiffEntry[];
}

interface Term {
  label: string;
  meaning: string;
}

interface Column<Item> {
  title: string;
  /** Either explains the title: a text, or the id of a term. */
  tip?: string;
  term?: string;
  cell: (item: Item) => Child;
  /** Makes the column sortable. Unknown values go last. */
  key?: (item: Item) => number | string | undefined;
  numeric?: boolean;
}
