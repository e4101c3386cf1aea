#include "report/symbols/symbol_cache.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "report/render/output_file.h"

namespace dramlens::report {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourcePlace, function, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CodePlace, function, is_of_library, sources)

SymbolCache::SymbolCache(const std::filesystem::path& run_folder) : m_file(run_folder / "symbols.json") {
  if (std::error_code ignored; !std::filesystem::is_regular_file(m_file, ignored)) return;
  try {
    nlohmann::json::parse(std::ifstream(m_file)).get_to(m_by_identity);
  } catch (const nlohmann::json::exception&) {
    m_by_identity.clear();
  }
}

const CodePlaces& SymbolCache::places(const CodeFile& file, std::set<uint64_t> addresses) {
  static const CodePlaces none;
  if (addresses.empty()) return none;
  CodePlaces& known = m_by_identity[file.identity];
  std::erase_if(addresses, [&known](uint64_t address) { return known.contains(address); });
  CodePlaces found = addresses.empty() ? CodePlaces() : read_code_places(file, addresses);
  m_has_changed |= !found.empty();
  known.merge(found);
  return known;
}

void SymbolCache::save() const {
  if (!m_has_changed) return;
  try {
    write_output(m_file, [this](std::ostream& out) {
      out << nlohmann::json(m_by_identity).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
    });
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the report has its names all the same.
  }
}

}  // namespace dramlens::report
