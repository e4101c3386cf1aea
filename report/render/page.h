// The self-contained page that the HTML report and the HTML diff share. Its script, in web/, draws the data.
#pragma once

#include <ostream>
#include <string>

#include "report/render/json_model.h"

namespace dramlens::report {

class Page {
 public:
  // `plain_text` is what a viewer that runs no scripts shows.
  Page(std::ostream& out, const std::string& title, const std::string& plain_text);

  // Stores a value that the script can load by `id`. Blocks are compressed, and unpacked only when needed.
  void add_data(const std::string& id, Json value);

  void finish();

 private:
  std::ostream& m_out;
};

}  // namespace dramlens::report
