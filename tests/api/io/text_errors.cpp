// Text that cannot be read for sure is refused, with the place and the remedy.
#include <string>

#include "api/io/text_checks.hpp"

namespace trine::test {
namespace {

using namespace std::string_literals;

TEST(TextErrors, CellsThatAreNoNumbers) {
  expect_refusal("a,b\n1,2\n\n3,about 4\n", {"load: ", "table.csv: line 4, column 1 ('b')",
                                             "'about 4' is not a number", "missing option"});
  expect_refusal("a,b\n1,x\n3,4\n", {"line 2", "'x'"});
  expect_refusal("a,b\n#DIV/0!,2\n3,4\n", {"line 2", "'#DIV/0!'"});
  expect_refusal("day,b\n2024-01-02,2\n", {"line 2, column 0 ('day')", "is text", "numeric_only"});
  expect_refusal("\"a\nb\",c\r\n1,2\r\n3,5%\r\n", {"line 4", "'5%'"});
  expect_refusal("a,b\n1,2\na,b\n3,4\n", {"line 3"});
  expect_refusal("a,b\nx,y\nz,w\n", {"line 2", "'x'"});
  expect_refusal("1,2\n3,1+2j\n", {"line 2, column 1", "complex128"});
  for (const char* cell : {"0x10", "1.2.3", "--1", "+-1", "1e", "1 2", "12 34", "-", "1d"}) {
    expect_refusal("1,2\n3,4\n5,"s + cell, {"line 3", cell});
  }
}

TEST(TextErrors, ValuesThatTheDtypeLacks) {
  expect_refusal("1,,3", {"column 1", "missing value", "int32"}, {.dtype = int32});
  expect_refusal("1,2.5", {"'2.5' is not a value of int32"}, {.dtype = int32});
  expect_refusal("1,256", {"'256' is not a value of uint8"}, {.dtype = uint8});
  expect_refusal("1,2\n3,32768", {"'32768' is not a value of int16"}, {.dtype = int16});
  expect_refusal("1,2\n3,-32769", {"'-32769' is not a value of int16"}, {.dtype = int16});
  expect_refusal("1,2\n3,-1", {"'-1' is not a value of uint8"}, {.dtype = uint8});
  expect_refusal("1,2\n3,9223372036854775808", {"not a value of int64"}, {.dtype = int64});
  expect_refusal("1,2\n3,--4", {"'--4' is not a number"}, {.dtype = int64});
  expect_refusal("-1", {"uint64"}, {.dtype = uint64});
  expect_refusal("9007199254740993.0", {"int64"}, {.dtype = int64});
  expect_refusal("2", {"bool"}, {.dtype = bool_});
  expect_refusal("inf,2\n3,-1e39", {"line 2, column 1", "not a value of float32"},
                 {.dtype = float32});
  expect_refusal("1,70000", {"'70000' is not a value of float16"}, {.dtype = float16});
  expect_refusal("1,500", {"'500' is not a value of float8_e4m3"}, {.dtype = float8_e4m3});
  expect_refusal("1+1e39j", {"not a value of complex64"}, {.dtype = complex64});
}

TEST(TextErrors, RaggedRows) {
  expect_refusal("a,b,c\n1,2,3\n4,5\n6,7,8\n", {"line 3 ('4,5') has 2 cells", "table has 3"});
  expect_refusal("a,b\n1,2\n4,5,6\n7,8\n", {"line 3", "3 cells", "','"});
  expect_refusal("1,2,3\n4,5,6\n7", {"line 3", "1 cell"});
  expect_refusal("2 3\n1 2 3\n4 5 6\n", {"line 1", "skip_lines"});
  expect_refusal("a,b\n1,2,3\n4,5,6\n", {"line 1 has 2 cells", "rows have 3"});
  expect_refusal("a,b,c\n1,2\n4,5\n", {"line 2", "table has 3"});
  expect_refusal("New York 1 2\nParis 3 4\nRome 5 6\n", {"line 1"}, {.numeric_only = true});
}

TEST(TextErrors, DoubtfulMarks) {
  expect_refusal("a;b\n1;2\n1,234;5\n", {"line 3", "'1,234'", "decimal or the thousands option"});
  expect_refusal("a;b\n1.234;5\n", {"line 2", "'1.234'", "decimal or the thousands option"});
  expect_refusal("a,b\n\"1,234\",5.5\n", {"line 2", "'1,234'", "thousands option to ','"});
  expect_refusal("a;b\n1.234;5,5\n", {"line 2", "'1.234'", "thousands option to '.'"});
  expect_refusal("a;b\n1,5;2,5\n3.5;4\n", {"line 3", "'3.5'", "decimal mark ','"});
  expect_refusal("a;b\n1,5;0.25\n2,5;3.5\n3,5;1\n", {"line 2, column 1", "decimal mark ','"},
                 {.numeric_only = true});
  for (const char* text :
       {"a\n1,5\n2,25\n", "a\n\"\"\n1,5\n", "a\n1,234.5\n2,000.0\n", "a\n1 234,5\n2 000\n"}) {
    expect_refusal(text, {"line 1 has one name", "delimiter option to ';'"});
  }
}

TEST(TextErrors, DoubtfulHeaders) {
  expect_refusal("id,2019,2020\n1,2,3\n4,5,6\n", {"line 1", "header option"});
  expect_refusal("1,#DIV/0!\n3,4\n5,6\n",
                 {"line 1 has '#DIV/0!'", "header option", "missing option"});
  expect_refusal(",0,1\n0,2,3\n1,5,6\n", {"line 1", "header option"});
  expect_refusal("0,1,2\n0.5,2,3\n", {"line 1", "header option"});
  expect_refusal("land,2019,2020\nPeru,0.5,2\n", {"header option"}, {.numeric_only = true});
  expect_refusal("a,b\nm,kg\n1,2\n", {"lines 1 and 2", "skip_lines option to 1"});
  expect_refusal("a,b\nNA,NA\n?,?\n1,2\n", {"lines 1 and 3", "'?'", "missing option"});
}

TEST(TextErrors, ClosingTotals) {
  const LoadOptions numbers{.numeric_only = true};
  const std::string top = "place,a,b\nx,1.5,2\ny,2,NA\nz,3,5\nw,1,4\n";
  for (const char* row : {"Total,7.5,11", "\"TOTAL:\",8,\n\n", "Average,1.9,3.7\n,,\n# end\n",
                          "Summe,7.5,11\n", ",7.5,11\r\n"}) {
    expect_refusal(top + row, {"line 6", "sum up the rows", "rows option to 4 to leave", "or to 5"},
                   numbers);
  }
  expect_refusal(top + ",,\nSum,7.5,11\nMean,1.9,3.7\n", {"line 7 ('Sum,", "to 4 to", "or to 7"},
                 numbers);
  expect_refusal(top + "Total,7.5,11\nMean,2.2,3\n", {"line 6 ('Total,", "to 4 to"}, numbers);
  expect_refusal("n,k\n1,a\n2,Total\n", {"line 3", "to 1 to"}, {.dtype = int32, .columns = {0}});
  expect_refusal("1,1,2\n2,3,4\n3,5,6\n,9,12\n", {"line 4", "rows option to 3"});
  expect_refusal("year,a\n2023,1\n2024,2\nTotal,3\n", {"line 4", "'Total'", "rows option to 2"});
}

TEST(TextErrors, BrokenQuotes) {
  expect_refusal("a,b\n1,2\n3,\"4\n5,6\n", {"line 3", "never closed"});
  expect_refusal("\"a,b\n1,2\n", {"line 1", "never closed"});
  expect_refusal("a,b\n0,w\n1,\"x\n2,y\n3,\"z\n", {"line 5", "quote"}, {.columns = {0}});
}

TEST(TextErrors, FilesThatHoldNoTable) {
  expect_refusal("", {"empty"});
  expect_refusal("\n \n# only this\n,,\n", {"no table"});
  expect_refusal("1,2\n", {"no table"}, {.skip_lines = 5});
  expect_refusal("1\0,\0002\0"s, {"line 1", "NUL", "UTF-16"});
  expect_refusal("\xFF\xFE\x31", {"UTF-16"});
  expect_refusal("\xFF\xFE\x01\xD8\x31\0"s, {"UTF-16"});
  expect_refusal("PK\3\4....", {"zip archive", "cut short"});
  expect_refusal("\x1F\x8B....", {"gzip"});
  expect_refusal("BZh91AY&SY", {"bzip2"});
  expect_refusal("\xFD\x37zXZ", {"xz"});
  expect_refusal("web/" + std::string(253, '\0') + "ustar", {"tar archive"});
}

TEST(TextErrors, BadOptions) {
  const char* text = "a,b,b\n1,2,3\n";
  expect_refusal<ValueError>(text, {"no column 'z'", "'a', 'b', 'b'"}, {.columns = {"z"}});
  expect_refusal<ValueError>(text, {"2 columns called 'b'"}, {.columns = {"b"}});
  expect_refusal<ValueError>(text, {"3 columns", "no column -4"}, {.columns = {-4}});
  expect_refusal<ValueError>("1,2\n", {"no header"}, {.columns = {"a"}});
  expect_refusal<ValueError>(text, {"delimiter"}, {.delimiter = '"'});
  expect_refusal<ValueError>(text, {"decimal"}, {.decimal = ';'});
  expect_refusal<ValueError>(text, {"the same"}, {.decimal = ',', .thousands = ','});
  expect_refusal<ValueError>(text, {"negative"}, {.skip_lines = -1});
}

TEST(TextErrors, AMessageHoldsNoControlCharactersAndStaysShort) {
  const Scratch scratch;
  try {
    load(scratch.write("t.csv", "1,2\n3,4\n5,\x1B[2J" + std::string(100000, 'x')));
    FAIL() << "nothing was thrown";
  } catch (const FormatError& error) {
    const std::string message = error.what();
    EXPECT_EQ(message.find('\x1B'), std::string::npos);
    EXPECT_LT(message.size(), scratch.path().size() + 300);
  }
}

}  // namespace
}  // namespace trine::test
