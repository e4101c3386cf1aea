// Starting this program again, and waiting for a child or for the test.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace programs {

[[noreturn]] void become_case(std::vector<std::string> words);
// With `input` as its standard input, if that is not negative.
pid_t spawn_case(std::vector<std::string> words, int input = -1);
void print_status_of(pid_t child);

// Prints "waiting", and returns when the test closes the standard input.
void wait_for_test();

}  // namespace programs
