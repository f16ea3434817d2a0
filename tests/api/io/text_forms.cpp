// Text as people save it gives the same table as a clean file.
#include <string>
#include <vector>

#include "api/io/scratch.hpp"

namespace trine::test {
namespace {

using namespace std::string_literals;
using Names = std::vector<std::string>;

class TextForms : public testing::Test {
 protected:
  Table table(std::string_view content, const LoadOptions& options = {}) const {
    return load_table(scratch_.write("table.csv", content), options);
  }
  Tensor values(std::string_view content, const LoadOptions& options = {}) const {
    return table(content, options).values;
  }
  void expect_the_table(std::string_view content, const Names& names = {"a", "b", "c"}) const {
    SCOPED_TRACE(content);
    try {
      const Table found = table(content);
      EXPECT_TRUE(holds(found.values, {2, 3}, {1.5, -2, 1234.5, 4, nan, 0.25}));
      EXPECT_EQ(found.names, names);
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  }

 private:
  Scratch scratch_;
};

TEST_F(TextForms, Delimiters) {
  expect_the_table("a,b,c\n1.5,-2,1234.5\n4,,0.25\n");
  expect_the_table("a, b, c\n1.5, -2, 1234.5\n4, , 0.25\n");
  expect_the_table("a,\tb,\tc\n1.5,\t-2,\t1234.5\n4,\t,\t0.25\n");
  expect_the_table("a;b;c\n1.5;-2;1234.5\n4;;0.25\n");
  expect_the_table("a\tb\tc\n1.5\t-2\t1234.5\n4\t\t0.25\n");
  expect_the_table("a|b|c\n1.5|-2|1234.5\n4||0.25\n");
  expect_the_table("   a    b       c\n 1.5   -2  1234.5  \n   4  nan \t  0.25\n");
  expect_the_table("sep=:\na:b:c\n1.5:-2:1234.5\n4::0.25\n");
  expect_the_table("a,b,c,\n1.5,-2,1234.5,\n4,,0.25,\n");
  expect_the_table("a,b,c\n1.5,-2,1234.5,,\n4,,0.25\n");
  expect_the_table("1.5,-2,1234.5,\n4,,0.25,\n", {});
}

TEST_F(TextForms, DecimalAndThousandsMarks) {
  expect_the_table("a;b;c\n1,5;-2;1234,5\n4;;0,25\n");
  expect_the_table("a\tb\tc\n1,5\t-2\t1234,5\n4\t\t0,25\n");
  expect_the_table("a b c\n1,5 -2 1234,5\n4 NA 0,25\n");
  expect_the_table("a,b,c\n\"1,5\",-2,\"1234,5\"\n4,,\"0,25\"\n");
  expect_the_table("a;b;c\n1,5;-2;1.234,5\n4;;0,25\n");
  expect_the_table("a;b;c\n1,5;-2;1\u00A0234,5\n4;;0,25\n");
  expect_the_table("a;b;c\n1.5;-2;1'234.5\n4;;0.25\n");
  expect_the_table("a,b,c\n1.5,-2,\"1,234.5\"\n4,,0.25\n");
  EXPECT_TRUE(holds(values("a;b\n1,234;5\n", {.decimal = ','}), {1, 2}, {1.234, 5}));
  EXPECT_TRUE(holds(values("a;b\n1,234;5\n", {.thousands = ','}), {1, 2}, {1234, 5}));
  EXPECT_TRUE(holds(values("a;b\n1.234;5,5\n", {.thousands = '.'}), {1, 2}, {1234, 5.5}));
  EXPECT_TRUE(holds(values("a\n1,5\n2\n", {.decimal = ','}), {2, 1}, {1.5, 2}));
  EXPECT_TRUE(holds(values("a\n1,234.5\n2\n", {.delimiter = ';'}), {2, 1}, {1234.5, 2}));
  EXPECT_TRUE(holds(values("a\n1 234,5\n2\n", {.delimiter = ';'}), {2, 1}, {1234.5, 2}));
  EXPECT_TRUE(holds(values("a,b\n\"1,500\",2\n", {.decimal = ','}), {1, 2}, {1.5, 2}));
  EXPECT_TRUE(holds(values("a;b\n1.234;5.678,5\n"), {1, 2}, {1234, 5678.5}));
  EXPECT_TRUE(holds(values("1,234\n5,678\n"), {2, 2}, {1, 234, 5, 678}));
}

TEST_F(TextForms, LineEndsAndEncodings) {
  expect_the_table("a,b,c\r\n1.5,-2,1234.5\r\n4,,0.25\r\n");
  expect_the_table("a,b,c\r1.5,-2,1234.5\r4,,0.25");
  expect_the_table("a,b,c\r\r\n1.5,-2,1234.5\n4,,0.25\r\n\x1A");
  expect_the_table("\xEF\xBB\xBF"s + "a,b,c\n1.5,-2,1234.5\n4,,0.25");
  expect_the_table("a,\xB5m,c\n1.5,-2,1234.5\n4,,0.25", {"a", "\xB5m", "c"});
  std::string little;
  std::string big;
  for (const char16_t unit : u"\uFEFFa\t\u00B5m\t\U0001F600\r\n1.5\t-2\t1234.5\r\n4\t\t0.25\r\n"s) {
    little += {static_cast<char>(unit), static_cast<char>(unit >> 8U)};
    big += {static_cast<char>(unit >> 8U), static_cast<char>(unit)};
  }
  expect_the_table(little, {"a", "\u00B5m", "\U0001F600"});
  expect_the_table(big, {"a", "\u00B5m", "\U0001F600"});
}

TEST_F(TextForms, Quotes) {
  expect_the_table("\"a\",\"b\",\"c\"\n\"1.5\",\"-2\",\" 1234.5 \"\n\"4\",\"\",\"0.25\"\n");
  expect_the_table("\"a, 1\" , \"\"\"b\"\"\",\"c\nd\"\n1.5,-2,1234.5\n4,,0.25\n",
                   {"a, 1", "\"b\"", "c\nd"});
  expect_the_table("\"a a\" b c\"\n1.5 -2 1234.5\n4 \"\" 0.25\n", {"a a", "b", "c\""});
}

TEST_F(TextForms, TitlesCommentsAndBlankLines) {
  const std::string rows = "1.5,-2,1234.5\n4,,0.25\n";
  for (const char* top : {"Results\n", "Results of 2024\n\n", "Results,,\n,,\n", "\n \n",
                          "Source,lab\nVersion,2\n\n", "Source,lab,\nVersion,2,\n,,\n",
                          "Results; all; of; them; 2024\n", "# 1,2,3\n#x\n", "left,right,\n"}) {
    expect_the_table(top + ("a,b,c\n" + rows));
  }
  expect_the_table("Results\n" + rows, {});
  expect_the_table("# a,b,c\n" + rows);
  expect_the_table("# a remark\n" + rows, {});
  expect_the_table("a,b,c\n\n1.5,-2,1234.5 # first, good\n  \n#9,9,9\n4,,0.25\n,,\n,,\n\n");
  expect_the_table("The results of 2024\na b c\n1.5 -2 1234.5\n4 #N/A 0.25 # last\n");
  EXPECT_EQ(table("# x y\n1 2\n", {.header = true}).names, (Names{"x", "y"}));
  EXPECT_EQ(table("# x y\n1 2\n").names, Names{});
  EXPECT_TRUE(holds(values("% x\n1 2\n% y\n", {.comment = '%'}), {1, 2}, {1, 2}));
  EXPECT_TRUE(holds(values("2 2\nx\n1,2\nsum,1\n", {.skip_lines = 2, .rows = 1}), {1, 2}, {1, 2}));
}

TEST_F(TextForms, MissingValues) {
  EXPECT_TRUE(holds(values("1,,3"), {1, 3}, {1, nan, 3}));
  EXPECT_TRUE(holds(values("#N/A,NA,n/a,NULL,None,<NA>,NaN,7"), {1, 8},
                    {nan, nan, nan, nan, nan, nan, nan, 7}));
  EXPECT_TRUE(holds(values("a,b\nNA,NA\n,\n1,2\n"), {3, 2}, {nan, nan, nan, nan, 1, 2}));
  EXPECT_TRUE(holds(values("a,b\n1,\n2,\n"), {2, 2}, {1, nan, 2, nan}));
  EXPECT_TRUE(holds(values("a\n1\n\"\"\n"), {2, 1}, {1, nan}));
  EXPECT_TRUE(holds(values("a,b\n?,?\n-999.0,2\n", {.missing = {"?", "-999"}}), {2, 2},
                    {nan, nan, nan, 2}));
}

TEST_F(TextForms, SpellingsOfNumbers) {
  EXPECT_TRUE(
      holds(values("+1,\u22122,.5,5.,1E3,1D-2,-0,-Inf,infinity,1e999,1e-999,TRUE,false,007"),
            {1, 14}, {1, -2, 0.5, 5, 1000, 0.01, -0.0, -inf, inf, inf, 0, 1, 0, 7}));
  EXPECT_EQ(values("9007199254740993,-9223372036854775808,3.0,1e3", {.dtype = int64})
                .to_vector<std::int64_t>(),
            (std::vector<std::int64_t>{9007199254740993, INT64_MIN, 3, 1000}));
  EXPECT_EQ(values("18446744073709551615", {.dtype = uint64}).item<std::uint64_t>(), UINT64_MAX);
  EXPECT_EQ(values("-32768,32767,-0,-7", {.dtype = int16}).to_vector<std::int16_t>(),
            (std::vector<std::int16_t>{-32768, 32767, 0, -7}));
  EXPECT_EQ(values("-0.0,-1e-999,-2.5").bytes(), array({{-0.0, -0.0, -2.5}}).bytes());
  // Through a double, this would round twice and give 1.
  EXPECT_EQ(values("1.00000005960464477550", {.dtype = float32}).item<float>(), 1 + 0x1p-23F);
  using Complex = std::complex<double>;
  EXPECT_EQ(values("(1+2j),-1e-3-2e+2i,3j,4", {.dtype = complex128}).to_vector<Complex>(),
            (std::vector<Complex>{{1, 2}, {-1e-3, -200}, {0, 3}, {4, 0}}));
}

TEST_F(TextForms, SmallTablesKeepTwoAxes) {
  EXPECT_TRUE(holds(values("7"), {1, 1}, {7}));
  EXPECT_TRUE(holds(values("1,2,3\n4.5,5,6\n"), {2, 3}, {1, 2, 3, 4.5, 5, 6}));
  EXPECT_TRUE(holds(values("a,b,c\n"), {0, 3}, {}));
  const Table column = table("body mass\n1\n2\n");
  EXPECT_TRUE(holds(column.values, {2, 1}, {1, 2}));
  EXPECT_EQ(column.names, Names{"body mass"});
}

TEST_F(TextForms, ColumnsArePickedByNameOrPosition) {
  const char* text =
      "id,Mass (g),day,n\n#7,1.5,2024-01-02 10:00,3\nRoom 101,2.5,2024-01-03 11:00,4\n";
  const Table picked = table(text, {.columns = {-1, "mass (g)", 1}});
  EXPECT_TRUE(holds(picked.values, {2, 3}, {3, 1.5, 1.5, 4, 2.5, 2.5}));
  EXPECT_EQ(picked.names, (Names{"n", "Mass (g)", "Mass (g)"}));
  const Table numeric = table(text, {.numeric_only = true});
  EXPECT_TRUE(holds(numeric.values, {2, 2}, {1.5, 3, 2.5, 4}));
  EXPECT_EQ(numeric.left_out, (Names{"id", "day"}));
  EXPECT_TRUE(holds(values("rgb,n\n#f00,1\n# note\n#0f0,2\n", {.columns = {1}}), {2, 1}, {1, 2}));
  EXPECT_TRUE(holds(values("#a1,1\nb,2\n", {.numeric_only = true}), {2, 1}, {1, 2}));
  EXPECT_TRUE(holds(values("n;m\nLee, Kim, 3;1,5\n", {.columns = {"m"}}), {1, 1}, {1.5}));
}

TEST_F(TextForms, TheHeaderOptionSettlesNamesThatAreNumbers) {
  const Table years = table("Rainfall\nid,2019,2020\n1,2.5,3\n", {.header = true});
  EXPECT_EQ(years.names, (Names{"id", "2019", "2020"}));
  EXPECT_TRUE(holds(years.values, {1, 3}, {1, 2.5, 3}));
  EXPECT_TRUE(holds(values("0,1\n2.5,3\n", {.header = false}), {2, 2}, {0, 1, 2.5, 3}));
}

TEST_F(TextForms, ALastRowThatIsNoTotalIsRead) {
  const auto column = [&](const char* text, std::optional<std::int64_t> rows = {}) {
    return values(text, {.numeric_only = true, .rows = rows}).to_vector<int>();
  };
  EXPECT_EQ(column("k,n\na,1\nb,2\nTotal,3\n", 2), (std::vector{1, 2}));
  EXPECT_EQ(column("k,n\na,1\nb,2\nTotal,3\n", 3), (std::vector{1, 2, 3}));
  EXPECT_EQ(column("k,n\na,1\nb,2\nc,3\nd,6\n"), (std::vector{1, 2, 3, 6}));
  EXPECT_EQ(column("k,n\nmen,1\nTotal,2\nmen,3\nTotal,5\n"), (std::vector{1, 2, 3, 5}));
  EXPECT_EQ(column("k,n\nsum,8\nmean,2\n"), (std::vector{8, 2}));
  EXPECT_EQ(column("k,n\nUrea,8\nTotal protein,2\n"), (std::vector{8, 2}));
  EXPECT_EQ(column("fill,n\nzero,40\nmedian,12\nmean,15\n"), (std::vector{40, 12, 15}));
  EXPECT_EQ(column("pool,n\nmax,7\nmean,5\nsum,6\n"), (std::vector{7, 5, 6}));
  EXPECT_EQ(column("who,rating,n\nAl,Good,9\nBo,Poor,1\nCy,Average,6\n"), (std::vector{9, 1, 6}));
  EXPECT_EQ(column("k,n\na,1\nb,-1\nc,1\nd,1\ne,-1\nf,-1\ng,1\nh,1\n"),
            (std::vector{1, -1, 1, 1, -1, -1, 1, 1}));
  std::string doubling = "size,seconds\n";
  for (int power = 0; power < 24; ++power) doubling += std::to_string(1 << power) + ",0.5\n";
  EXPECT_EQ(values(doubling + "16777216,\n").shape(), Shape({25, 2}));
  // What save writes has no label, so it always comes back.
  EXPECT_EQ(values("1,1,2\n2,3,4\n3,5,6\nnan,9,12\n").shape(), Shape({4, 3}));
}

TEST_F(TextForms, WhatShowsOnlyFarDownStillCounts) {
  std::string top;
  for (int row = 0; row < 3000; ++row) top += "1;2;\n";
  const Tensor x = values(top + "1,5;2;3\n");
  ASSERT_EQ(x.shape(), Shape({3001, 3}));
  EXPECT_TRUE(holds(x(slice(-2, _)), {2, 3}, {1, 2, nan, 1.5, 2, 3}));
}

}  // namespace
}  // namespace trine::test
