// No header or title becomes a row, and no row a header or title.
#include <string>

#include "api/io/text_checks.hpp"

namespace trine::test {
namespace {

using namespace std::string_literals;

TEST(TextHeaders, RowLabelsNeedNoName) {
  for (const std::optional<bool> header : {std::optional<bool>(), std::optional(true)}) {
    for (const char* text :
         {"\"x\" \"y\"\n\"1\" 10 1.5\n\"2\" 20 2.5\n",
          "\"x\"\t\"y\"\n\"1\"\t10\t1.5\n\"2\"\t20\t2.5\n", "    x    y\n1  10  1.5\n2  20  2.5"}) {
      expect_rows(text, {{1, 10, 1.5}, {2, 20, 2.5}}, {"", "x", "y"}, {.header = header});
    }
  }
  expect_rows("\"Results\"\n\"1\",\"2.5\"\n", {{1, 2.5}});
}

TEST(TextHeaders, WideGapsPartNamesOfSeveralWords) {
  expect_rows("Time   Body mass\n1 2\n4 6\n", {{1, 2}, {4, 6}}, {"Time", "Body mass"},
              {.header = true});
  expect_rows("Run 1   Run 2\n1   2\n4   6\n", {{1, 2}, {4, 6}}, {"Run 1", "Run 2"});
}

TEST(TextHeaders, TheOptionNeverMakesAHeaderOfARowBelowWords) {
  for (const char* text : {"Time Body mass\n1 2\n4 6\n", "# Time Body mass\n1 2\n4 6\n",
                           "Time Body mass\n0 1\n0.5 6\n", "Time Body mass\n1 ?\n4 6\n7 8\n",
                           "Results\n1,2\n4,6\n", "Results,\n1,2\n4,6\n"}) {
    expect_refusal(text, {"line 1 does not name the 2 columns", "skip_lines option to 1"},
                   {.header = true});
  }
  expect_refusal("a b c\n\n1 2\n4 6\n", {"line 1", "skip_lines option to 2"}, {.header = true});
  expect_rows("Spectra\n400,450\n4,6\n", {{4, 6}}, {"400", "450"},
              {.header = true, .skip_lines = 1});
}

TEST(TextHeaders, EmptyCellsBetweenBlanksAreRefused) {
  for (const char* text :
       {"a b c\n1.0  5\n 3.0 6\n 4.0 7\n", "a b c\n1  5\n3  6\n", "a b c\n1 5 \n 3 6\n",
        " a b c\n0 1.0  5\n1  3.0 6\n", "date  debit  credit\n1     5.0\n2            6.0\n",
        "date debit credit\n\n   1   5.0\n   2          6.0\n",
        "date debit credit\n-----------------\n1    5.0\n2          6.0\n",
        "date   debit credit\n1\t5.0\n2               6.0\n"}) {
    expect_refusal(text, {"leave out a cell that line 1 names", "write NA", "skip_lines"});
  }
  expect_refusal("a b c\n1.0  5\n 3.0 6\n", {"line 2 ('1.0  5')"}, {.header = false});
  expect_refusal("date  debit  credit\n1            5.0\n2            6.0\n",
                 {"line 1 has 3 cells", "rows have 2"});
  expect_refusal("a        b\n1 234    5\n2 345    6\n", {"line 1 has 2 cells", "rows have 3"});
}

TEST(TextHeaders, ATitleOverRowsThatLineUpIsPassedOver) {
  for (const char* title : {"Results\n", "Results of today\n", "The run of 2024\n\n"}) {
    for (const char* rows :
         {"1 20.5\n-300 4\n", " 1 20.5\n -300 4\n", "1 20.5 \n-300 4 \n", "   1  20.5\n-300   4\n",
          "1      20.5\n-300   4\n", "1   20.5\n-300   4\n", "1\t20.5\n-300\t4\n"}) {
      expect_rows(title + std::string(rows), {{1, 20.5}, {-300, 4}});
    }
  }
}

TEST(TextHeaders, NamesThatLookLikeValues) {
  for (const char* text :
       {"country,2019,2020,2021\nA,5,6,7\nB,8,9,10\n", "country,2010,2015,2020\nA,5,6,7\n",
        "country,2021,2020,2019\nA,1500,1600,1700\n", "country,1990,2000,2024\nA,5,6,7\n",
        "country,2020\nA,5\nB,8\n", "name,code,1960,1961,\nAruba,ABW,,6,\nChad,TCD,7,8,\n",
        "2010,2015\n5.5,6.5\n", ",0\n0,1.5\n1,2.5\n", ",0\n2024-01-01,1.5\n", ",10,20\n1,5,6\n",
        "day,0\n2024-01-01,1.5\n2024-01-02,2\n", "\"\",\"1\",\"2\"\n\"a\",1,1\n\"b\",0,1\n",
        "\"7\",\"3\"\n1,1\n", ",0.5,0.1\na,1,2\n", "k,1,2\na,0.5,0.6\nb,0.7,0.8\n",
        "k,1,2,3\na,7,2,5\n", "400,450,500\n0.1,0.2,0.3\n", "sample,Na\nA,1.5\nB,2.5\n",
        "k,False,True\na,0,2\n"}) {
    expect_refusal(text, {"line 1", "set the header option"}, {.numeric_only = true});
  }
  const LoadOptions named{.numeric_only = true, .header = true};
  expect_rows("sample,Na\nA,1.5\n", {{1.5}}, {"Na"}, named);
  expect_rows(",0\n0,1.5\n", {{0, 1.5}}, {"", "0"}, named);
}

TEST(TextHeaders, RowsThatOnlyResembleNamesAreRead) {
  const LoadOptions numbers{.numeric_only = true};
  expect_rows("0 1 2\n3 4 5\n6 7 8\n", {{0, 1, 2}, {3, 4, 5}, {6, 7, 8}});
  expect_rows("# counts\n0,1,2\n5,6,7\n", {{0, 1, 2}, {5, 6, 7}});
  expect_rows("2019,2020,2021\n5,6,7\n", {{2019, 2020, 2021}, {5, 6, 7}});
  expect_rows("0,10\n0.1,9.8\n", {{0, 10}, {0.1, 9.8}});
  expect_rows("# t,y\n0,1\n0.1,0.99\n", {{0, 1}, {0.1, 0.99}}, {"t", "y"});
  expect_rows("2019,1.5\n2020,2.5\n", {{2019, 1.5}, {2020, 2.5}});
  expect_rows(",2\n3,4\n", {{nan, 2}, {3, 4}});
  expect_rows("Ada,1815,1852\nAl,1912,1954\n", {{1815, 1852}, {1912, 1954}}, {}, numbers);
  expect_rows("A,1,2,3\nB,4,5,6\n", {{1, 2, 3}, {4, 5, 6}}, {}, numbers);
  expect_rows("A,NA\nB,2.5\n", {{nan}, {2.5}}, {}, numbers);
  expect_rows("A,true\nB,false\n", {{1}, {0}}, {}, numbers);
  expect_rows("name,from,to\nA,1990,1995\nB,5,6\n", {{1990, 1995}, {5, 6}}, {"from", "to"},
              numbers);
}

TEST(TextHeaders, YearsBelowTitlesAndComments) {
  const std::string table = "country,2010,2015\nA,5.5,6.5\nB,8.5,9.5\n";
  for (const char* top : {"Population by year,,\n", "Population,in millions,\n", "Population\n",
                          "Source,bank\n\nUpdated,today\n\n", "Population,,\n,,\n",
                          "# made by me, today, at noon\n"}) {
    expect_refusal(top + table, {"('country,2010,2015')", "header option"}, {.numeric_only = true});
    expect_rows(top + table, {{5.5, 6.5}, {8.5, 9.5}}, {"2010", "2015"},
                {.numeric_only = true, .header = true});
  }
  expect_rows("# made by me, today\n2010,2015\n5,6\n", {{5, 6}}, {"2010", "2015"},
              {.header = true});
  for (const char* text :
       {"# made by me, today\n0.5,1.0\n5.5,6.5\n", "# me,today\n400,450\n5.5,6.5\n"}) {
    expect_refusal(text, {"lines 1 and 2", "skip_lines option to 1", "unset"}, {.header = true});
  }
  expect_rows("# a,b\n1.5,2\n", {{1.5, 2}}, {"a", "b"}, {.header = true});
}

TEST(TextHeaders, APaddedTitleCouldBeARow) {
  const std::string rows = "A,5.5,6.5\nB,8.5,9.5\n";
  expect_refusal("Results,,\n" + rows, {"line 1", "skip_lines option to 1", "option to false"},
                 {.columns = {1, 2}});
  expect_rows("C,,\n" + rows, {{nan}, {5.5}, {8.5}}, {}, {.columns = {1}, .header = false});
  for (const char* top : {"Results,,\n,,\n", "Results,,\n\n", "Results\n"}) {
    expect_rows(top + rows, {{5.5}, {8.5}}, {}, {.columns = {1}});
  }
  expect_rows("Results,\n1,2\n", {{1, 2}});
  for (const char* top : {"12.5x,\n", "<0.1,\n", "?,\n"}) {
    expect_refusal(top + "1,2\n3,4\n"s, {"line 1", "a title or a row"});
    expect_refusal(top + "1,2\n3,4\n"s, {"line 1, column 0", "skip_lines option to 1"},
                   {.header = false});
  }
}

TEST(TextHeaders, RowsAreNotLostAboveALineOfText) {
  const std::string rows = "2,3,4\n4,5,6\n6,7,8\n1,1,1\n";
  expect_refusal("1,2,x\n3,4,x\n-,-,-\n" + rows, {"line 1 ('1,2,x')", "skip_lines option to 2"});
  expect_refusal("a,b,c\n1,2,x\n\nd,e,f\n" + rows, {"line 2", "skip_lines option to 3"},
                 {.columns = {0}});
  expect_refusal("A,1,x\nB,n.d.,n.d.\nC,1,2\nD,3,4\nE,5,6\n", {"line 1", "missing option"},
                 {.numeric_only = true});
  for (const char* top : {"?,?,?\n", "<0.1,<0.1,-\n", "#DIV/0!,#DIV/0!,\n"}) {
    expect_refusal(top + rows, {"line 1", "header option", "missing option"});
  }
  expect_rows("Rate,100\nGain,2\nt,v\n1,2\n3,4\n5,6\n", {{1, 2}, {3, 4}, {5, 6}}, {"t", "v"});
  expect_rows("land,%\nA,2\n", {{2}}, {"%"}, {.numeric_only = true});
}

TEST(TextHeaders, DetailsThatPassForRowsPointToSkipLines) {
  const char* text = "Rate,100\nGain,2\n\nname,v\na,2\nb,6\nc,7\n";
  expect_refusal(text, {"line 4", "skip_lines option to 3"}, {.numeric_only = true});
  expect_rows(text, {{2}, {6}, {7}}, {"v"}, {.numeric_only = true, .skip_lines = 3});
}

}  // namespace
}  // namespace trine::test
