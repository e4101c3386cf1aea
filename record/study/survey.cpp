#include "record/study/survey.h"

namespace dramlens::record {

Survey survey(Gpu& gpu, const std::vector<AddressRange>& parts, const std::vector<AddressRange>& targets) {
  if (parts.empty()) return {};
  std::vector<SurveyRow> rows;
  rows.reserve(parts.size() + targets.size());
  for (const auto* ranges : {&parts, &targets}) {
    for (const AddressRange& range : *ranges) rows.push_back({range.address, range.bytes, 0});
  }
  const std::unique_ptr<Block> table = gpu.allocate_table(rows.size() * sizeof(SurveyRow));
  gpu.upload(table->address(), std::as_bytes(std::span(rows)));
  gpu.survey(table->address(), parts.size(), targets.size());
  gpu.download(table->address(), std::as_writable_bytes(std::span(rows)));

  Survey result;
  for (const SurveyRow& part : std::span(rows).first(parts.size())) result.hashes.push_back(part.found);
  for (const SurveyRow& target : std::span(rows).last(targets.size())) {
    if (target.found != 0) result.pointed_into.push_back(target.address);
  }
  return result;
}

}  // namespace dramlens::record
