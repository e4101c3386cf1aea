#include "profile/legacy_metrics.h"

#include <map>

#include "profile/counters.h"

namespace dramlens {
namespace {

using TermsByName = std::map<std::string, std::vector<LegacyTerm>, std::less<>>;

void add_memory_metrics(TermsByName& table, const std::string& direction) {
  const std::string host_sectors = "lts__t_sectors_aperture_sysmem_op_" + direction + ".sum";
  table["dram_" + direction + "_bytes"] = {{"dram__bytes_" + direction + ".sum"}};
  table["dram_" + direction + "_transactions"] = {{"dram__sectors_" + direction + ".sum"}};
  table["dram_" + direction + "_throughput"] = {{"dram__bytes_" + direction + ".sum.per_second"}};
  table["l2_" + direction + "_transactions"] = {{"lts__t_sectors_op_" + direction + ".sum"}};
  // NVIDIA's published table points the write metric at the read counter.
  table["l2_tex_" + direction + "_transactions"] = {{"lts__t_sectors_srcunit_tex_op_" + direction + ".sum"}};
  table["sysmem_" + direction + "_transactions"] = {{host_sectors}};
  table["sysmem_" + direction + "_bytes"] = {{host_sectors, counter::sector}};
}

// Tensor cores are left out, as they were by nvprof.
void add_flop_metrics(TermsByName& table, const std::string& precision, const std::string& opcode_prefix) {
  const auto executed = [&](const char* operation) {
    return "smsp__sass_thread_inst_executed_op_" + opcode_prefix + operation + "_pred_on.sum";
  };
  const std::string name = "flop_count_" + precision;
  table[name] = {{executed("add")}, {executed("mul")}, {executed("fma"), 2}};
  for (const char* operation : {"add", "mul", "fma"}) table[name + "_" + operation] = {{executed(operation)}};
}

TermsByName make_table() {
  TermsByName table{
      {"achieved_occupancy", {{"sm__warps_active.avg.pct_of_peak_sustained_active", 0.01}}},
      {"gld_efficiency", {{"smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct"}}},
      {"gst_efficiency", {{"smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct"}}},
      {"gld_transactions", {{"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"}}},
      // NVIDIA's published table gives bytes here; a transaction is a sector.
      {"gst_transactions", {{"l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"}}},
      {"inst_executed", {{"smsp__inst_executed.sum"}}},
      {"l2_atomic_transactions", {{"lts__t_sectors_srcunit_l1_op_atom.sum"}}},
      {"local_load_transactions", {{"l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum"}}},
      {"local_store_transactions", {{"l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum"}}},
  };
  add_memory_metrics(table, "read");
  add_memory_metrics(table, "write");
  add_flop_metrics(table, "hp", "h");
  add_flop_metrics(table, "sp", "f");
  add_flop_metrics(table, "dp", "d");
  return table;
}

// Never destroyed: the injected library reads it while the program exits.
const TermsByName& table() {
  static const TermsByName* const instance = new TermsByName(make_table());
  return *instance;
}

}  // namespace

std::vector<LegacyTerm> legacy_terms(std::string_view nvprof_name) {
  const auto found = table().find(nvprof_name);
  return found == table().end() ? std::vector<LegacyTerm>{} : found->second;
}

std::vector<std::string> modern_metrics(std::string_view nvprof_name) {
  std::vector<std::string> metrics;
  for (const LegacyTerm& term : legacy_terms(nvprof_name)) metrics.push_back(term.metric);
  return metrics;
}

std::optional<double> legacy_value(std::string_view nvprof_name,
                                   const std::function<std::optional<double>(const std::string&)>& modern_value) {
  std::optional<double> sum;
  for (const LegacyTerm& term : legacy_terms(nvprof_name)) {
    const std::optional<double> value = modern_value(term.metric);
    if (!value) return std::nullopt;
    sum = sum.value_or(0) + term.weight * *value;
  }
  return sum;
}

std::vector<std::string> legacy_metric_names() {
  std::vector<std::string> names;
  for (const auto& [name, terms] : table()) names.push_back(name);
  return names;
}

}  // namespace dramlens
