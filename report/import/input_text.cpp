#include "report/import/input_text.h"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>

namespace dramlens::report {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view digits = "0123456789";

void refuse_binary_formats(std::string_view bytes) {
  constexpr std::array<std::pair<std::string_view, const char*>, 4> formats{{
      {"NVR\0"sv, "this is ncu's binary report. Convert it: ncu --import FILE --csv --page raw --print-units base"},
      {"SQLite format 3", "this is a SQLite file. If nvprof wrote it, convert it: nvprof --csv --import-profile FILE"},
      {"PK\3\4", "this is a zip archive or a spreadsheet. Unpack it, or save it as CSV"},
      {"\x1f\x8b", "this file is compressed. Unpack it with gunzip"},
  }};
  for (const auto& [magic, advice] : formats) {
    if (bytes.starts_with(magic)) throw InputError(advice);
  }
}

const char* wide_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xff\xfe")) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff")) return "UTF-16BE";
  // Without a byte-order mark, mostly ASCII text gives itself away by a zero in every other byte.
  const std::string_view head = bytes.substr(0, 512);
  std::array<size_t, 2> zeros{};
  for (size_t i = 0; i < head.size(); ++i) zeros[i % 2] += head[i] == '\0';
  if (std::max(zeros[0], zeros[1]) <= head.size() / 4) return nullptr;
  return zeros[1] > zeros[0] ? "UTF-16LE" : "UTF-16BE";
}

// Nothing if `bytes` are not text in that encoding.
std::optional<std::string> to_utf8(std::string& bytes, const char* encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding);
  if (opened == reinterpret_cast<iconv_t>(-1)) {
    throw InputError(fmt::format("this system cannot convert {} text. Save the file as UTF-8", encoding));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string text;
  char* in = bytes.data();
  size_t in_left = bytes.size();
  while (in_left > 0) {
    std::array<char, 16384> chunk;
    char* out = chunk.data();
    size_t out_left = chunk.size();
    const bool stopped = iconv(converter.get(), &in, &in_left, &out, &out_left) == static_cast<size_t>(-1);
    if (stopped && errno != E2BIG) return std::nullopt;
    text.append(chunk.data(), out);
  }
  return text;
}

// Line by line, since a program's output may be in another encoding than the profiler's.
std::string repair_encoding(std::string_view text) {
  std::string repaired;
  while (!text.empty()) {
    std::string line(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(line.size());
    std::optional<std::string> converted = to_utf8(line, "UTF-8");
    if (!converted) converted = to_utf8(line, "WINDOWS-1252");
    if (!converted)
      std::ranges::replace_if(
          line, [](unsigned char byte) { return byte >= 0x80; }, '?');
    repaired += converted.value_or(line);
  }
  return repaired;
}

struct Rewrite {
  size_t length;
  std::string_view replacement;
};

// What becomes of the control or non-ASCII character at the start of `text`.
Rewrite rewrite_special(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> rewrites{{
      {"\r\n", "\n"},
      {"\r", "\n"},
      {"\0"sv, ""},
      {"\ufeff", ""},
      {"\u00a0", " "},
      {"\u2009", " "},
      {"\u202f", " "},
      {"\u2019", "'"},
  }};
  for (const auto& [from, to] : rewrites) {
    if (text.starts_with(from)) return {from.size(), to};
  }
  if (text.starts_with("\x1b[")) {
    const size_t last = text.find_first_not_of("0123456789;?", 2);
    if (last != std::string_view::npos && text[last] >= 'A' && text[last] <= 'z') return {last + 1, ""};
  }
  return {1, text.substr(0, 1)};
}

std::string normalised(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const auto special = std::ranges::find_if(text, [](unsigned char byte) { return byte < ' ' || byte >= 0x80; });
    result.append(text.begin(), special);
    text.remove_prefix(special - text.begin());
    if (text.empty()) break;
    const Rewrite rewrite = rewrite_special(text);
    result += rewrite.replacement;
    text.remove_prefix(rewrite.length);
  }
  return result;
}

std::string_view without_rank_label(std::string_view line) {
  if (line.starts_with('[')) {
    const size_t tag = line.substr(0, 40).find("]<std");
    const size_t end = line.find(">:", tag);
    if (end != std::string_view::npos) return line.substr(end + 2);
  }
  const size_t start = line.find_first_not_of(' ');
  const size_t colon = line.find_first_not_of(digits, start);
  const bool labelled = colon != std::string_view::npos && colon > start && line.substr(colon, 2) == ": ";
  return labelled ? line.substr(colon + 2) : line;
}

}  // namespace

InputError::InputError(size_t line, const std::string& message)
    : std::runtime_error(fmt::format("line {}: {}", line, message)) {}

std::string read_input(const std::filesystem::path& file, size_t limit) {
  const auto too_large = [&] {
    return InputError(fmt::format("the file is larger than the limit of {} MiB", limit >> 20));
  };
  std::error_code not_regular;
  if (const auto size = std::filesystem::file_size(file, not_regular); !not_regular && size > limit) throw too_large();

  const std::unique_ptr<FILE, int (*)(FILE*)> opened(file == "-" ? nullptr : std::fopen(file.c_str(), "rb"),
                                                     std::fclose);
  FILE* stream = file == "-" ? stdin : opened.get();
  if (!stream) throw InputError(std::strerror(errno));
  std::string bytes;
  std::array<char, 65536> chunk;
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), stream)) {
    if (bytes.size() + count > limit) throw too_large();
    bytes.append(chunk.data(), count);
  }
  if (std::ferror(stream)) throw InputError(std::strerror(errno));
  return bytes;
}

std::string decode_text(std::string bytes) {
  refuse_binary_formats(bytes);
  if (const char* encoding = wide_encoding(bytes)) {
    const std::optional<std::string> text = to_utf8(bytes, encoding);
    if (!text) throw InputError(fmt::format("the file starts like {} text, but is damaged or not text", encoding));
    return normalised(*text);
  }
  const bool ascii = std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; });
  return normalised(ascii || to_utf8(bytes, "UTF-8") ? bytes : repair_encoding(bytes));
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return without_rank_label(line);
}

std::string excerpt(std::string_view text) {
  constexpr size_t longest = 80;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

}  // namespace dramlens::report
