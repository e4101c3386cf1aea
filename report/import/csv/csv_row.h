// One line of CSV. A row never spans lines here, so a stray quote in a program's output cannot swallow a table.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dramlens::report {

struct CsvRow {
  std::vector<std::string> cells;  // without quotes and the spaces around them
  bool cut_short = false;          // the line ends inside quotes
};

CsvRow split_csv_row(std::string_view line, char separator);

}  // namespace dramlens::report
