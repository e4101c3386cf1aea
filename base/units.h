// Numbers as they appear in sentences and tables.
#pragma once

#include <string>

namespace dramlens {

std::string format_count(double count);           // 1,048,576
std::string format_bytes(double bytes);           // 4,096 B below 100,000, then 4.19 MB
std::string format_duration(double nanoseconds);  // 3.2 us
std::string format_percent(double fraction);      // 12%

// "1 launch", "2,048 launches".
std::string counted(double count, const char* one, const char* many);

}  // namespace dramlens
