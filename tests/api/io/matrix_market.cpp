// Matrix Market files. tests/python/test_matrix_market.py compares many more with SciPy.
#include "scratch.hpp"
#include "support/devices.hpp"
#include "trine/sparse/files.hpp"

namespace trine::test {
namespace {

std::string market_file(std::string_view kind, std::string_view body) {
  return "%%MatrixMarket matrix " + std::string(kind) + "\n" + std::string(body);
}

TRINE_DEVICE_SUITE(MatrixMarket);

TEST_P(MatrixMarket, GivesKnownMatrices) {
  const Scratch scratch;
  const auto check = [&](const std::string& text, const std::vector<double>& values) {
    const std::string path = scratch.write("a", text);
    const sparse::Matrix a = sparse::load(path, {.device = device()});
    EXPECT_EQ(a.device(), device());
    EXPECT_EQ(a.toarray().to_vector<double>(), values) << text;
    EXPECT_EQ(load(path, {.device = device()}).to_vector<double>(), values) << text;
  };
  check(market_file("coordinate real skew-symmetric", "2 2 1\n2 1 5\n"), {0, -5, 5, 0});
  check(market_file("coordinate pattern symmetric", "2 2 2\n1 1\n2 1"), {1, 1, 1, 0});
  check(market_file("coordinate integer general", "2 2 3\n1 2 2\n2 1 1\n1 2 3\n"), {0, 5, 1, 0});
  check(market_file("coordinate real general",
                    "2 2 4\n 1  1 -1.5\r\n% a\n1 2 1D1\n2 1 -.5\n2\t2 3\n"),
        {-1.5, 10, -0.5, 3});
  check(market_file("coordinate real symmetric", "2 2 1\n1 2 7\n"), {0, 7, 7, 0});
  check(market_file("array real general", "2 2\n1\n2\n3\n4\n"), {1, 3, 2, 4});
  check(market_file("array integer symmetric", "2 2\n1\n2\n3\n"), {1, 2, 2, 3});
  check(market_file("array real skew-symmetric", "2 2\n5\n"), {0, -5, 5, 0});
  check(market_file("array real general", "0 1000000000\n"), {});
  check(
      "\r\n%MATRIXMARKET Matrix Coordinate REAL General\r\n% \"a\r\n\r\n 1\t2  1\r\n%\r\n+1 2.0 "
      "1D1",
      {0, 10});
}

TEST(MatrixMarketErrors, NameTheLine) {
  const Scratch scratch;
  const auto check = [&](const std::string& text, const std::vector<std::string_view>& phrases) {
    const std::string path = scratch.write("a.mtx", text);
    EXPECT_TRUE(refuses<FormatError>([&] { sparse::load(path); }, phrases)) << text;
    EXPECT_TRUE(refuses<FormatError>([&] { load(path); }, phrases)) << text;
  };
  const std::string real = market_file("coordinate real general", "");
  check("2 2 1\n1 1 1\n", {"line 1", "banner"});
  check(market_file("coordinate real", "1 1 0"), {"line 1", "4 words"});
  check(market_file("coordinate float general", "1 1 0"), {"line 1", "'float'", "real, integer"});
  check(market_file("array pattern general", "1 1\n1"), {"line 1", "pattern"});
  check(market_file("array real symmetric", "%\n2 3\n"), {"line 3", "square"});
  check(real + "% no more\n", {"line 2", "size"});
  check(real + "2 -2 0\n", {"line 2", "rows, columns and entries"});
  check(real + "2 2 1\n\n0 1 1\n", {"line 4", "row '0'", "from 1 to 2"});
  check(real + "2 2 1\n1 3 1\n", {"line 3", "column '3'"});
  check(real + "2 2 1\n1 1 1,5\n", {"line 3", "'1,5' is not a number"});
  check(real + "2 2 3\n1 1 1\r\n2 2 2\n-1 2 3\n", {"line 5", "row '-1'"});
  check(real + "2 2 2\n1 1 1\n1 2 --3\n", {"line 4", "'--3' is not a number"});
  check(real + "2 2 1\n1 1 1 2\n", {"line 3", "4 items"});
  check(real + "2 2 1\n1 1 1\n2 2 1\n", {"line 4", "follows the last"});
  check(real + "2 2 2\n1 1 1.00000000\n", {"ends at line 3", "1 of the 2"});
  check(market_file("array integer general", "1 1\n1.5\n"), {"line 3", "int64"});
  check(market_file("coordinate real skew-symmetric", "2 2 1\n1 1 1\n"), {"line 3", "diagonal"});
  check(market_file("coordinate real symmetric", "2 2 2\n1 2 1\n\n2 1 1\n"),
        {"line 5 lists (2, 1)", "line 3", "general"});
  check(market_file("array integer skew-symmetric", "2 2\n-9223372036854775808\n"),
        {"line 3", "mirror image", "int64"});
  check(market_file("array real general", "0 9223372036854775807\n"), {"line 2", "too large"});
  check(real + "1 9223372036854775807 0\n", {"line 2", "too large"});
}

TEST(MatrixMarketErrors, ADenseFormThatIsTooLargeNamesTheSparseOne) {
  const Scratch scratch;
  for (const char* sizes : {"500000000 500000000", "1000000000000 1000000000000"}) {
    const std::string path = scratch.write(
        "a.mtx", market_file("coordinate real general", std::string(sizes) + " 1\n1 1 1"));
    EXPECT_TRUE(refuses<MemoryError>([&] { load(path); }, {"dense form", "sparse::load"}));
    EXPECT_EQ(sparse::load(path).nnz(), 1);
  }
}

TEST(MatrixMarketErrors, AnIntegerThatNegatesToItselfIsNotSkewSymmetric) {
  const Scratch scratch;
  const sparse::Matrix a = sparse::csr_array(array({{-128, 0}, {0, 0}}, {.dtype = int8}));
  const sparse::SaveOptions skew{.symmetry = sparse::Symmetry::skew_symmetric};
  EXPECT_TRUE(refuses<ValueError>([&] { sparse::save(scratch.path("a.mtx"), a, skew); }, {"skew"}));
}

TEST(MatrixMarketErrors, RefuseAFalseSizeBeforeAllocating) {
  const Scratch scratch;
  for (const std::string& text :
       {market_file("coordinate real general", "9 9 100000000\n1 1 1\n"),
        market_file("coordinate pattern general", "9 9 9223372036854775807\n1 1\n"),
        market_file("array real symmetric", "100000 100000\n1\n"),
        market_file("array real general", "4294967296 4294967296\n1\n")}) {
    const std::string path = scratch.write("a.mtx", text);
    const Stats before = stats();
    EXPECT_TRUE(refuses<FormatError>([&] { load(path); }, {"line 2 promises"}));
    EXPECT_EQ((stats() - before).bytes_allocated, 0);
  }
}

TEST(MatrixMarketErrors, SurviveEveryCutAndChangedByte) {
  const Scratch scratch;
  const std::string text =
      market_file("coordinate complex hermitian", "3 3 3\n1 1 2 0\n3 1 1e2 -1\n2 3 4 5\n");
  int refused = 0;
  const auto attempt = [&](const std::string& damaged) {
    try {
      EXPECT_LE(sparse::load(scratch.write("a.mtx", damaged)).nnz(), 6);
    } catch (const FormatError&) {
      ++refused;
    }
  };
  for (std::size_t place = 0; place + 1 < text.size(); ++place) attempt(text.substr(0, place));
  EXPECT_EQ(refused, text.size() - 1);
  for (std::size_t place = 0; place < text.size(); ++place) {
    for (const char letter : {'9', '-', '\n', '"', '%', '\0'}) {
      attempt(std::string(text).replace(place, 1, 1, letter));
    }
  }
}

TEST_P(MatrixMarket, Saves) {
  const Scratch scratch;
  const Tensor dense = array({{0.1, 2.0}, {2.0, 0.0}}, {float32, device()});
  const sparse::Matrix a = sparse::csr_array(dense);
  sparse::save(scratch.path("a.mtx"), a,
               {.symmetry = sparse::Symmetry::hermitian, .comment = "b\nc"});
  const std::string lower =
      market_file("coordinate real symmetric", "% b\n% c\n2 2 2\n1 1 0.1\n2 1 2.0\n");
  EXPECT_EQ(scratch.read("a.mtx"), lower);
  EXPECT_TRUE(refuses<ValueError>(
      [&] {
        sparse::save(scratch.path("a.mtx"), a, {.symmetry = sparse::Symmetry::skew_symmetric});
      },
      {"not exactly skew-symmetric"}));
  EXPECT_EQ(scratch.read("a.mtx"), lower);
  EXPECT_TRUE(refuses<ValueError>([&] { sparse::save(scratch.path("a.npy"), a); }, {".mtx"}));

  save(scratch.path("b.mtx"), dense(0));
  EXPECT_EQ(scratch.read("b.mtx"), market_file("array real general", "2 1\n0.1\n2.0\n"));
  sparse::save(scratch.path("c.mtx.gz"), a);
  EXPECT_TRUE(scratch.read("c.mtx.gz").starts_with("\x1F\x8B"));
  EXPECT_TRUE(array_equal(load(scratch.path("c.mtx.gz"), {float32, device()}), dense));
}

}  // namespace
}  // namespace trine::test
