// Text files as people save them, brought to one form.
#pragma once

#include <cstddef>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace dramlens::report {

// The message names the cause and the remedy.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
  InputError(size_t line, const std::string& message);
};

constexpr size_t max_input_bytes = size_t{256} << 20;

constexpr std::string_view ncu_report_magic{"NVR\0", 4};

// The bytes of a file, or of standard input for "-". Refuses more than `limit`.
std::string read_input(const std::filesystem::path& file, size_t limit = max_input_bytes);

// UTF-8 with '\n' line ends and plain spaces, without colour codes, from UTF-8, UTF-16, UTF-32 or Windows-1252.
std::string decode_text(std::string bytes);

// Takes the first line off `text`, without the label that `srun --label` or `mpirun --tag-output` put before it.
std::string_view take_line(std::string_view& text);

// A line without its indent, and without the marks that quote it in a mail, a forum or a source file.
std::string_view without_quoting(std::string_view line);

// Text from a file, short and harmless enough for an error message.
std::string excerpt(std::string_view text);

}  // namespace dramlens::report
