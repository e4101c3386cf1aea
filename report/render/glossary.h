// What each cause, client, finding and term of art means, for readers who have never met it.
#pragma once

#include <span>
#include <string_view>

namespace dramlens::report {

struct Term {
  std::string_view id;
  std::string_view label;
  std::string_view meaning;
};

std::span<const Term> glossary();

}  // namespace dramlens::report
