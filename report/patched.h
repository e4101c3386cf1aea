// What --mode instrument saw of one kind of launch. Bytes are means over its launches, each taken to be
// like the patched ones around it.
#pragma once

#include <map>

#include "profile/profile.h"
#include "report/figure.h"

namespace dramlens::report {

// Sectors are in bytes, and count once for each instruction of a warp that touches them.
struct LineBytes {
  double requested_read = 0;
  double requested_write = 0;
  double sector_read = 0;
  double sector_write = 0;
  // Of those sectors. Not the difference, since threads that share a word ask for more than their sectors hold.
  double unused_read = 0;
  double unused_write = 0;

  double unused() const { return unused_read + unused_write; }
  double sectors() const { return sector_read + sector_write; }
};

// A source line, or else one instruction.
struct KernelLine {
  std::string file;
  int line = 0;
  std::optional<uint32_t> instruction;  // its offset in the kernel, where there is no line
  LineBytes bytes;
  bool has_atomics = false;
  std::vector<std::string> tensors;
  // These are of its most wasteful instruction.
  std::vector<std::string> inlined_at;  // "file:line", from the innermost call
  AccessPattern pattern = AccessPattern::none;
  int64_t distance = 0;
  uint32_t width = 0;
};

struct TensorFootprint {
  std::optional<Window> window;  // none for memory that no argument points to
  FootprintSource source = FootprintSource::patch;
  bool is_remote = false;
  double read = 0;
  double written = 0;

  std::string name() const { return window ? window->name : is_remote ? "host or peer memory" : "unattributed"; }
  Basis basis() const { return source == FootprintSource::patch ? Basis::measured : Basis::estimated; }
};

using SourceTexts = std::map<std::string, std::map<int, std::string>>;  // by file and line

struct Patched {
  uint64_t launches = 0;  // that were patched
  double doubt = 0;       // as in Evidence
  Figure footprint_read;  // distinct sectors, in bytes; the noise is how far the launches differ
  Figure footprint_write;
  std::vector<TensorFootprint> tensors;  // empty if the log ran out of room
  bool has_all_footprints = true;
  bool uses_tensor_maps = false;
  std::optional<LineBytes> all_lines;
  std::vector<KernelLine> lines;   // most unused bytes first
  std::vector<std::string> notes;  // what these figures lack
  SourceTexts sources;
  // Measured cold DRAM bytes over the footprint, where a counted run was joined to this one.
  Figure times_read;
  Figure times_written;
};

}  // namespace dramlens::report
