#include "report/import/csv/csv_row.h"

#include "base/text.h"

namespace dramlens::report {

CsvRow split_csv_row(std::string_view line, char separator) {
  CsvRow row;
  std::string cell;
  bool quoted = false;
  bool blank = true;
  for (size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    if (letter == '"' && quoted && line.substr(i + 1).starts_with('"')) {
      cell += line[++i];
    } else if (letter == '"' && (quoted || blank)) {
      quoted = !quoted;
    } else if (letter == separator && !quoted) {
      row.cells.emplace_back(trimmed(cell));
      cell.clear();
      blank = true;
    } else {
      cell += letter;
      blank = blank && letter == ' ';
    }
  }
  row.cells.emplace_back(trimmed(cell));
  row.cut_short = quoted;
  return row;
}

}  // namespace dramlens::report
