// What each cause, client, finding and term of art means, for readers who have never met it.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace dramlens::report {

struct Term {
  std::string_view id;
  std::string_view label;
  std::string_view meaning;
};

std::span<const Term> glossary();

// Null for an id that has no entry.
const Term* find_term(std::string_view id);

// The id itself if it has no entry.
std::string term_label(std::string_view id);

}  // namespace dramlens::report
