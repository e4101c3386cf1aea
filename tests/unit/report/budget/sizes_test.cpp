#include "report/budget/sizes.h"

#include <gmock/gmock.h>

namespace dramlens::report {
namespace {

TEST(Sizes, AreReadAsPeopleTypeThem) {
  for (const char* text : {"4096", " 4096 ", "4,096", "4 096", "4_096", "4'096", "4096B", "4,096 bytes", "4 KiB",
                           "4kib", "4Ki", "4\u00a0KiB", "4.096 kB", "4.096e3", "4096.0", "+4096", "4 kibibytes"}) {
    EXPECT_DOUBLE_EQ(parse_size(text), 4096) << text;
  }
  for (const char* text :
       {"1.5MB", "1,5 MB", "1500 KB", "1,500,000", "1,500.0 kB", "1.5 Mbyte", "1.5 megabytes", "0,0015 GB"}) {
    EXPECT_DOUBLE_EQ(parse_size(text), 1.5e6) << text;
  }
  EXPECT_EQ(parse_size("2 TiB"), 2.0 * 1024 * 1024 * 1024 * 1024);
  EXPECT_EQ(parse_size("0"), 0);
}

TEST(Sizes, ThatAreAmbiguousOrWrongAreRefused) {
  for (const char* text : {"", "MB", "-1", "4K", "1,500 MB", "4.096", "4.000", "1.5", "4 KiBB", "4 furlongs", "1 2",
                           "12,34,56", "1e999", "1e308 TB", "nan", "0x1000", "5%", "1.2.3 MB"}) {
    EXPECT_THROW(parse_size(text), SizeError) << text;
  }
}

TEST(Percentages, NeedTheirSign) {
  EXPECT_EQ(parse_percentage("5%"), 0.05);
  EXPECT_EQ(parse_percentage("+2,5 %"), 0.025);
  EXPECT_EQ(parse_percentage("5"), std::nullopt);
  EXPECT_THROW(parse_percentage("-5%"), SizeError);
  EXPECT_THROW(parse_percentage("%"), SizeError);
}

}  // namespace
}  // namespace dramlens::report
