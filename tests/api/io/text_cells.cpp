// No row is lost as a comment or padding, and no number is split or scaled wrongly.
#include <string>

#include "api/io/text_checks.hpp"

namespace trine::test {
namespace {

using namespace std::string_literals;

TEST(TextCells, ASpreadsheetsErrorBeginsNoComment) {
  for (const char* cell : {"#NV", "#WERT!", "#CALC!", "####", "#NOM?", "#N/B", "#YOK",
                           "#\u00A1VALOR!", "#\u041D/\u0414", "#GETTING_DATA"}) {
    const std::string text = "a;b\n"s + cell + ";4\n1,5;2\n" + cell + ";6\n7;8\n";
    expect_refusal(text, {"line 2, column 0 ('a')", "missing option"});
    expect_rows(text, {{nan, 4}, {1.5, 2}, {nan, 6}, {7, 8}}, {"a", "b"}, {.missing = {cell}});
  }
  expect_refusal("a\n1\n#NV\n2\n", {"line 3", "'#NV'"});
  expect_refusal("a b\n1 2\n#### 4\n5 6\n", {"line 3", "'####'"});
  expect_refusal("a,b\n1,2\n####,####\n5,6\n", {"line 3", "'####'"});
  expect_refusal("a,b\n1,2\n#YOK,\n5,6\n", {"line 3", "'#YOK'"});
  expect_rows("1,2\n#no value,4\n#no values\n", {{1, 2}, {nan, 4}}, {}, {.missing = {"#no value"}});
  expect_refusal("####,4\n1,2\n5,6\n", {"line 1", "'####'"});
  expect_rows("1 #none\n#none 4\n", {{1, nan}, {nan, 4}}, {}, {.missing = {"#none"}});
}

TEST(TextCells, RemarksAndRowsThatWereCommentedOutStayComments) {
  for (const char* line : {"#1,2", "##1,2", "#NA,2", "#,2", "#1E5,2", "#n.d.,2", "#TODO",
                           "########", "#NB! Old, see 2", "#A,B", "#RUN,1,2", "#N/A means none"}) {
    expect_rows("a,b\n1,2\n"s + line + "\n3,4\n", {{1, 2}, {3, 4}}, {"a", "b"});
  }
  for (const char* line : {"#1 2", "#RUN 2", "#NB! Old values", "#### ####"}) {
    expect_rows("1 2\n"s + line + "\n3 4\n", {{1, 2}, {3, 4}});
  }
  expect_rows("#RATE,100\n1,2\n", {{1, 2}});
}

TEST(TextCells, OnlyTheCellsThatAreReadDecideTheDecimalMark) {
  for (const char* text : {"city,pop,zones\nA,\"12,345\",\"1,2\"\nB,\"67,890\",3\n",
                           "city\tpop\tzones\nA\t12,345\t1,2\nB\t67,890\t3\n",
                           "city;pop;zones\nA;12,345;1,2\nB;67,890;3\n"}) {
    expect_refusal(text, {"line 2, column 1 ('pop')", "decimals or thousands"},
                   {.columns = {"pop"}});
    expect_rows(text, {{12345}, {67890}}, {"pop"}, {.columns = {"pop"}, .thousands = ','});
  }
  expect_refusal("Version;1,2\n\na;b\n12,345;1\n2;3\n", {"line 4", "decimals or thousands"});
  expect_refusal("a\tb\n1.234\t1,25\n", {"'1.234'", "decimals or thousands"}, {.columns = {0}});
  expect_rows("a;b;c\n1.5;1,2;3,4\n", {{1.5}}, {"a"}, {.columns = {0}});
  std::string many = "a;b\n";
  for (int row = 0; row < 101; ++row) many += "1,234;2,5\n";
  expect_rows(many, {{1.234}}, {"a"}, {.columns = {0}, .rows = 1});
}

TEST(TextCells, ANumberThatIsMissingMayHaveEitherMark) {
  for (const char* spelling : {"-999.9", "-999,9", "-9.999e2"}) {
    expect_rows("a;b\n-999,90;1,5\n2,5;3\n", {{nan, 1.5}, {2.5, 3}}, {"a", "b"},
                {.missing = {spelling}});
  }
  expect_rows("9,999;9.999\n", {{nan, nan}}, {}, {.thousands = '.', .missing = {"9.999"}});
  expect_rows("-999.9;1,5\n", {{nan, 1.5}}, {}, {.missing = {"-999.9"}});
}

TEST(TextCells, AHeaderThatFitsPicksTheDelimiter) {
  for (const char* text :
       {"id,sizes\n1,10;20;30\n2,11;21;31\n", "id,sizes\n1,10 20 30\n2,11 21 31\n",
        "id|sizes\n1|10,20,30\n2|11,21,31\n", "Stock\nid;sizes\n1;10|20\n2;11|21\n"}) {
    expect_rows(text, {{1}, {2}}, {"id"}, {.columns = {0}});
  }
  expect_rows("id,sizes\n1,10;20\n2,11;21\nend\n", {{1}, {2}}, {"id"}, {.columns = {0}, .rows = 2});
  expect_refusal("Messung, roh\n1,5;20;30\n2,5;21;31\n", {"line 1", "delimiter option"});
  expect_rows("Messung, roh\na;b\n1,5;20\n", {{1.5, 20}}, {"a", "b"});
}

TEST(TextCells, OneNameWithACommaCouldBeTwo) {
  const char* text = "Masse, kg\n1,5\n2,25\n";
  expect_refusal(text, {"line 1", "delimiter option to ',' for two", "';' for one"});
  expect_rows(text, {{1.5}, {2.25}}, {"Masse, kg"}, {.delimiter = ';'});
  expect_rows(text, {{1, 5}, {2, 25}}, {"Masse", "kg"}, {.delimiter = ','});
  expect_rows("x, y\n1, 5\n", {{1, 5}}, {"x", "y"});
  expect_rows("x, y\n1,5.5\n", {{1, 5.5}}, {"x", "y"});
}

TEST(TextCells, OptionsKeepEmptyRowsAtTheEnds) {
  const char* text = "a,b\n1.0,3.0\n,\n,\n";
  expect_rows(text, {{1, 3}, {nan, nan}}, {"a", "b"}, {.rows = 2});
  expect_rows(text, {{1, 3}, {nan, nan}, {nan, nan}}, {"a", "b"}, {.rows = 100});
  expect_rows(",\n1,3\n", {{nan, nan}, {1, 3}}, {}, {.header = false});
}

TEST(TextCells, AnIntegerHasNoFractionHoweverSmall) {
  for (const char* cell : {"4503599627370497.5", "1.00000000000000001", "1e-400", "15e-1",
                           "45035996273704975e-1", "1.25e+1"}) {
    expect_refusal(cell, {"not a value of int64"}, {.dtype = int64});
  }
  expect_rows("1.50e+1,1200e-2,0.0e-9,-3.,.5D1,4503599627370497.0",
              {{15, 12, 0, -3, 5, 4503599627370497}}, {}, {.dtype = int64});
}

TEST(TextCells, GroupsInWindows1252) {
  expect_rows(
      "a;b;c\r\n1\xA0"
      "234,5;1\x92"
      "000;\xA0"
      "7\xA0\r\n",
      {{1234.5, 1000, 7}}, {"a", "b", "c"}, {.numeric_only = true});
}

}  // namespace
}  // namespace trine::test
