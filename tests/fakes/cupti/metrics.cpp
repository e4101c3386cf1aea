#include "tests/fakes/cupti/metrics.h"

#include <algorithm>

#include "tests/fakes/cupti/call.h"
#include "tests/fakes/machine/quirks.h"

namespace fake {
namespace {

// There is no L1 cache, so what passes L1 is what L2 is asked for.
constexpr Metric all_metrics[] = {
    {"dram__bytes_read", Tally::dram_read},
    {"dram__bytes_write", Tally::dram_write},
    {"dram__sectors_read", Tally::dram_read, sector_bytes},
    {"dram__sectors_write", Tally::dram_write, sector_bytes},
    {"gpu__time_duration", Tally::busy_ns},
    {"pcie__read_bytes", Tally::pcie_read},
    {"pcie__write_bytes", Tally::pcie_write},
    {"smsp__sass_data_bytes_mem_global_op_ld", Tally::thread_loads},
    {"smsp__sass_data_bytes_mem_global_op_ldgsts", Tally::nothing},
    {"smsp__sass_data_bytes_mem_global_op_st", Tally::thread_stores},
    {"l1tex__t_sectors_pipe_lsu_mem_global_op_ld", Tally::l2_reads, sector_bytes},
    {"l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit", Tally::nothing},
    {"l1tex__t_sectors_pipe_lsu_mem_global_op_st", Tally::l2_writes, sector_bytes},
    {"l1tex__t_sectors_pipe_lsu_mem_local_op_ld", Tally::nothing},
    {"l1tex__t_sectors_pipe_lsu_mem_local_op_ld_lookup_miss", Tally::nothing},
    {"l1tex__t_sectors_pipe_lsu_mem_local_op_st", Tally::nothing},
    {"l1tex__m_xbar2l1tex_read_sectors_mem_global_op_tma_ld", Tally::nothing},
    {"l1tex__m_l1tex2xbar_write_sectors_mem_global_op_tma_st", Tally::nothing},
    {"l1tex__m_xbar2l1tex_read_sectors_mem_texture", Tally::nothing},
    {"lts__t_sectors_srcunit_tex_op_read", Tally::l2_reads, sector_bytes},
    {"lts__t_sectors_srcunit_tex_op_write", Tally::l2_writes, sector_bytes},
    {"lts__t_sectors_srcunit_tex_op_red", Tally::nothing},
    {"lts__t_sectors_srcunit_tex_op_atom", Tally::nothing},
    {"lts__t_sectors_srcunit_tex_aperture_device_op_read_lookup_miss", Tally::l2_read_misses, sector_bytes},
    {"lts__t_sectors_srcunit_tex_aperture_peer", Tally::peer_accesses, sector_bytes},
    {"lts__t_sectors_srcunit_tex_op_read_evict_normal_demote", Tally::tagged_reads, sector_bytes},
    {"lts__t_sectors_srcunit_tex_op_write_evict_normal_demote", Tally::tagged_writes, sector_bytes},
    {"lts__t_sectors_srcunit_tex_op_read_evict_normal_demote_lookup_miss", Tally::tagged_misses, sector_bytes},
    {"lts__t_sectors_srcunit_ltcfabric_op_read_lookup_hit", Tally::nothing},
    {"lts__t_sectors_srcunit_ltcfabric_op_read_evict_normal_demote_lookup_hit", Tally::nothing},
    {"lts__t_sectors_srcunit_gcc_lookup_miss", Tally::nothing},
    {"lts__t_sectors_lookup_miss_data_promoted", Tally::nothing},
    {"lts__t_sectors_op_red_lookup_miss", Tally::nothing},
    {"lts__t_sectors_op_atom_lookup_miss", Tally::nothing},
    {"lts__t_sectors_data_ecc", Tally::nothing},
    {"lts__d_sectors_fill_device", Tally::l2_read_misses, sector_bytes},
    {"lts__t_sectors_srcunit_tex_aperture_sysmem_op_read", Tally::host_reads, sector_bytes},
    // Last, so that a quirk can leave it out.
    {"lts__t_sectors_srcunit_tex_aperture_sysmem", Tally::host_accesses, sector_bytes},
};
static_assert(std::size(all_metrics) <= MetricSet().size());

// On an H100 too it is L2's counters that fill a pass.
constexpr size_t l2_counters_in_a_pass = 5;

size_t count_with_prefix(const MetricSet& set, std::string_view prefix) {
  size_t count = 0;
  for (size_t i = 0; i < metrics().size(); ++i) {
    count += set[i] && std::string_view(metrics()[i].name).starts_with(prefix) ? 1 : 0;
  }
  return count;
}

}  // namespace

std::span<const Metric> metrics() {
  return {all_metrics, std::size(all_metrics) - (has(Quirk::no_host_counter) ? 1 : 0)};
}

size_t metric_index(std::string_view name) {
  constexpr std::string_view suffix = ".sum";
  require(name.ends_with(suffix), CUPTI_ERROR_INVALID_METRIC_NAME);
  name.remove_suffix(suffix.size());
  const std::span<const Metric> offered = metrics();
  const auto found = std::ranges::find(offered, name, &Metric::name);
  require(found != offered.end(), CUPTI_ERROR_INVALID_METRIC_NAME);
  return found - offered.begin();
}

bool can_join(const MetricSet& pass, size_t metric) {
  const MetricSet joined = MetricSet(pass).set(metric);
  return patches_kernels(pass) == patches_kernels(MetricSet().set(metric)) &&
         count_with_prefix(joined, "lts__") <= l2_counters_in_a_pass;
}

bool patches_kernels(const MetricSet& pass) {
  return count_with_prefix(pass, "smsp__sass_") != 0;
}

}  // namespace fake
