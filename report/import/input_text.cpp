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
#include <span>

#include "base/text.h"

namespace dramlens::report {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view digits = "0123456789";

void refuse_binary_formats(std::string_view bytes) {
  constexpr std::array<std::pair<std::string_view, const char*>, 4> formats{{
      {ncu_report_magic, "this is ncu's binary report. Give its file's name, so that `ncu --import` can read it"},
      {"SQLite format 3", "this is a SQLite file. If nvprof wrote it, convert it: nvprof --csv --import-profile FILE"},
      {"PK\3\4", "this is a zip archive or a spreadsheet. Unpack it, or save it as CSV"},
      {"\x1f\x8b", "this file is compressed. Unpack it with gunzip"},
  }};
  for (const auto& [magic, advice] : formats) {
    if (bytes.starts_with(magic)) throw InputError(advice);
  }
}

class Converter {
 public:
  explicit Converter(const char* encoding) : m_handle(iconv_open("UTF-8", encoding)) {
    if (m_handle != reinterpret_cast<iconv_t>(-1)) return;
    throw InputError(fmt::format("this system cannot convert {} text. Save it as UTF-8", encoding));
  }
  ~Converter() { iconv_close(m_handle); }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;

  // Appends `bytes` to `text` as far as they are in this encoding, and returns the rest.
  std::span<char> append(std::span<char> bytes, std::string& text) {
    char* in = bytes.data();
    size_t in_left = bytes.size();
    for (bool is_full = true; is_full;) {
      std::array<char, 16384> chunk;
      char* out = chunk.data();
      size_t out_left = chunk.size();
      is_full = iconv(m_handle, &in, &in_left, &out, &out_left) == static_cast<size_t>(-1) && errno == E2BIG;
      text.append(chunk.data(), out);
    }
    return {in, in_left};
  }

 private:
  iconv_t m_handle;
};

// Nothing is guessed: a byte-order mark names the encoding, and iconv reads the byte order from it.
std::string declared_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") ? "UTF-16" : "UTF-8";
}

std::string to_utf8(std::string bytes) {
  const std::string encoding = declared_encoding(bytes);
  Converter declared(encoding.c_str());
  std::optional<Converter> windows;
  std::string text;
  for (auto rest = declared.append(bytes, text); !rest.empty(); rest = declared.append(rest.subspan(1), text)) {
    if (encoding != "UTF-8") throw InputError(fmt::format("this {} text is damaged. Save it as UTF-8", encoding));
    // Byte by byte, since a program's output may be in another encoding than the profiler's.
    if (!windows) windows.emplace("WINDOWS-1252");
    windows->append(rest.first(1), text);
  }
  return text;
}

struct Rewrite {
  size_t length;
  std::string_view replacement;
};

// What becomes of the control or non-ASCII character at the start of `text`.
Rewrite rewrite_special(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> rewrites{{
      {"\r\n", "\n"},
      {"\r", "\n"},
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
  std::string text = to_utf8(std::move(bytes));
  std::erase(text, '\0');  // which also leaves the ASCII of UTF-16 without a mark
  return normalised(text);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return without_rank_label(line);
}

std::string_view without_quoting(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of("> \t"), line.size()));
  if (line.starts_with("//") || line.starts_with("#  ")) line.remove_prefix(2);
  return trimmed(line);
}

std::string excerpt(std::string_view text) {
  constexpr size_t longest = 80;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

}  // namespace dramlens::report
