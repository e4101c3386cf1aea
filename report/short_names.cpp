#include "report/short_names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include "profile/demangle.h"

namespace dramlens::report {
namespace {

constexpr size_t comfortable_length = 64;
constexpr size_t most_extra_words = 4;

// Words that frameworks put in nearly every template argument list.
constexpr auto filler = std::to_array<std::string_view>({"lambda",
                                                         "operator",
                                                         "const",
                                                         "void",
                                                         "char",
                                                         "int",
                                                         "unsigned",
                                                         "long",
                                                         "bool",
                                                         "true",
                                                         "false",
                                                         "array",
                                                         "Array",
                                                         "tuple",
                                                         "Scalar",
                                                         "anonymous",
                                                         "namespace",
                                                         "TensorIterator",
                                                         "TensorIteratorBase",
                                                         "gpu_kernel_impl",
                                                         "gpu_kernel_impl_nocast",
                                                         "OffsetCalculator",
                                                         "TrivialOffsetCalculator",
                                                         "LoadWithoutCast",
                                                         "StoreWithoutCast",
                                                         "ReduceOp",
                                                         "func_wrapper_t",
                                                         "BinaryFunctor",
                                                         "AUnaryFunctor",
                                                         "BUnaryFunctor",
                                                         "TensorListMetadata",
                                                         "TensorListScalarListMetadata",
                                                         "integral_constant"});

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_word_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
}

struct Word {
  std::string_view text;
  bool is_scope = false;
};

std::vector<Word> name_words(std::string_view text) {
  std::vector<Word> words;
  for (size_t start = 0; start < text.size();) {
    size_t end = start;
    while (end < text.size() && is_word_character(text[end])) ++end;
    if (end > start) words.push_back({text.substr(start, end - start), text.substr(end, 2) == "::"});
    start = end + 1;
  }
  return words;
}

// What stands between the angle brackets after the function's own name.
std::string_view template_arguments(std::string_view name, const std::string& function) {
  const size_t found = name.find(function + '<');
  if (found == std::string_view::npos) return {};
  const size_t start = found + function.size() + 1;
  size_t end = start;
  for (int depth = 1; end < name.size(); ++end) {
    depth += name[end] == '<' ? 1 : name[end] == '>' ? -1 : 0;
    if (depth == 0) break;
  }
  return name.substr(start, end - start);
}

std::string without_scopes(std::string_view text) {
  constexpr std::string_view anonymous = "(anonymous namespace)";
  std::string bare;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "::" && bare.ends_with(anonymous)) {
      bare.resize(bare.size() - anonymous.size());
      ++i;
    } else if (text.substr(i, 2) == "::" && !bare.empty() && is_word_character(bare.back())) {
      while (!bare.empty() && is_word_character(bare.back())) bare.pop_back();
      ++i;
    } else if (text.substr(i, 2) != " >" && text.substr(i) != " ") {
      bare += text[i];
    }
  }
  return bare;
}

bool is_filler(std::string_view word) {
  return std::find(filler.begin(), filler.end(), word) != filler.end();
}

std::string shorten(const std::string& name) {
  // Only a demangled signature ends in a parameter list: Triton's and cuBLAS's plain names stay as they are.
  std::string function = name.ends_with(')') ? function_name(name) : name;
  if (function.empty()) return name;
  const std::string_view arguments = template_arguments(name, function);
  if (arguments.empty()) return function;

  const std::vector<Word> words = name_words(arguments);
  std::vector<std::string_view> telling;
  size_t length = function.size();
  for (const Word& word : words) {
    if (word.is_scope || is_digit(word.text[0]) || is_filler(word.text)) continue;
    if (std::find(telling.begin(), telling.end(), word.text) != telling.end()) continue;
    length += word.text.size() + 2;
    if (length > comfortable_length && !telling.empty()) break;
    telling.push_back(word.text);
  }
  const std::string whole = without_scopes(arguments);
  if (function.size() + whole.size() + 2 <= comfortable_length) return fmt::format("{}<{}>", function, whole);
  if (telling.empty()) return function + "<...>";
  return fmt::format("{}<{}>", function, fmt::join(telling, ", "));
}

struct Candidate {
  std::string* short_name;
  std::vector<Word> words;
  std::vector<std::string_view> extra;
};

std::string_view word_at(const Candidate& candidate, size_t position) {
  return position < candidate.words.size() ? candidate.words[position].text : std::string_view();
}

// Gives each candidate the words at which it parts from the others.
void tell_apart(const std::vector<Candidate*>& group, size_t position, size_t words_left) {
  if (group.size() < 2 || words_left == 0) return;
  for (;; ++position) {
    std::map<std::string_view, std::vector<Candidate*>> branches;
    for (Candidate* candidate : group) branches[word_at(*candidate, position)].push_back(candidate);
    if (branches.size() == 1 && branches.begin()->first.empty()) return;
    if (branches.size() == 1) continue;
    for (const auto& [word, members] : branches) {
      if (word.empty()) continue;
      for (Candidate* member : members) member->extra.push_back(word);
      tell_apart(members, position + 1, words_left - 1);
    }
    return;
  }
}

using ShortNames = std::map<std::string_view, std::string>;

std::vector<std::vector<ShortNames::value_type*>> clashes(ShortNames& shortened) {
  std::map<std::string_view, std::vector<ShortNames::value_type*>> owners;
  for (auto& entry : shortened) owners[entry.second].push_back(&entry);
  std::vector<std::vector<ShortNames::value_type*>> groups;
  for (auto& [name, group] : owners) {
    if (group.size() > 1) groups.push_back(std::move(group));
  }
  return groups;
}

std::string dimensions(const Dim3& size) {
  if (size[2] > 1) return fmt::format("({},{},{})", size[0], size[1], size[2]);
  return size[1] > 1 ? fmt::format("({},{})", size[0], size[1]) : std::to_string(size[0]);
}

}  // namespace

std::vector<std::string> shorten_names(const std::vector<std::string>& names) {
  ShortNames shortened;
  for (const std::string& name : names) {
    if (!shortened.contains(name)) shortened.emplace(name, shorten(name));
  }
  for (const auto& clash : clashes(shortened)) {
    std::vector<Candidate> candidates;
    std::vector<Candidate*> group;
    candidates.reserve(clash.size());
    group.reserve(clash.size());
    for (auto* entry : clash) {
      candidates.push_back({&entry->second, name_words(entry->first), {}});
      group.push_back(&candidates.back());
    }
    tell_apart(group, 0, most_extra_words);
    for (const Candidate& candidate : candidates) {
      if (!candidate.extra.empty()) *candidate.short_name += fmt::format(" [{}]", fmt::join(candidate.extra, ", "));
    }
  }
  for (const auto& clash : clashes(shortened)) {
    for (size_t i = 0; i < clash.size(); ++i) clash[i]->second += fmt::format(" #{}", i + 1);
  }
  std::vector<std::string> result;
  result.reserve(names.size());
  for (const std::string& name : names) result.push_back(shortened.at(name));
  return result;
}

std::vector<std::string> short_names(const std::vector<KernelReport>& kernels) {
  std::vector<std::string> names;
  names.reserve(kernels.size());
  for (const KernelReport& kernel : kernels) names.push_back(kernel.name);
  std::vector<std::string> shortened = shorten_names(names);
  for (size_t i = 0; i < kernels.size(); ++i) {
    if (kernels[i].kind != WorkKind::kernel) shortened[i] = kernels[i].name;
  }
  return shortened;
}

std::string launch_label(const KernelReport& kernel) {
  if (kernel.grid[0] == 0) return {};
  return dimensions(kernel.grid) + 'x' + dimensions(kernel.block);
}

std::string argument_label(uint32_t argument, uint32_t pointer) {
  return fmt::format("argument {}{}", argument, pointer != 0 ? fmt::format(", pointer {}", pointer) : "");
}

std::vector<std::string> entry_labels(const std::vector<KernelReport>& kernels) {
  std::map<std::string_view, size_t> entries;
  for (const KernelReport& kernel : kernels) ++entries[kernel.name];
  std::vector<std::string> labels = short_names(kernels);
  for (size_t i = 0; i < kernels.size(); ++i) {
    const KernelReport& kernel = kernels[i];
    if (entries[kernel.name] > 1 && kernel.grid[0] != 0) labels[i] += ' ' + launch_label(kernel);
    if (!kernel.variant.empty()) labels[i] += fmt::format(" ({})", kernel.variant);
    if (!kernel.gpu.empty()) labels[i] += " on " + kernel.gpu;
    if (entries[kernel.name] > 1 && !kernel.graph.empty()) labels[i] += " in " + kernel.graph;
  }
  // Entries may differ in nothing that a label shows, such as their shared memory.
  std::map<std::string, std::vector<size_t>> owners;
  for (size_t i = 0; i < labels.size(); ++i) owners[labels[i]].push_back(i);
  for (const auto& [label, alike] : owners) {
    for (size_t i = 0; i < alike.size() && alike.size() > 1; ++i) labels[alike[i]] += fmt::format(" #{}", i + 1);
  }
  return labels;
}

}  // namespace dramlens::report
