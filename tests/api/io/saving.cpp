// What is saved loads again exactly, and a save that is refused loses nothing.
#include <sys/stat.h>

#include <filesystem>
#include <random>
#include <thread>

#include "api/io/scratch.hpp"
#include "support/devices.hpp"

namespace trine::test {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

// Every bit pattern is as likely as any other, but for NaN, whose payload text does not keep.
Tensor random_bits(DType dtype, const Shape& shape) {
  std::mt19937 random(static_cast<unsigned>(dtype));
  std::vector<std::byte> bytes(shape[0] * shape[1] * itemsize(dtype));
  for (std::byte& byte : bytes)
    byte = static_cast<std::byte>(random() % (dtype == bool_ ? 2 : 256));
  const Tensor x = from_bytes(bytes, dtype, shape, {.device = "cpu"});
  return masked_fill(x, isnan(x), 0);
}

TEST(Saving, TextKeepsEveryBitOfEveryDtype) {
  const Scratch scratch;
  for (const DType dtype : all_dtypes) {
    const Tensor x = random_bits(dtype, {500, 3});
    for (const char delimiter : {',', ';', ' '}) {
      save(scratch.path("x"), x, {.names = {"a", "b", "c"}, .delimiter = delimiter});
      EXPECT_TRUE(load(scratch.path("x"), {.dtype = dtype}).bytes() == x.bytes())
          << dtype << " with '" << delimiter << "'";
    }
  }
}

TEST(Saving, TextIsPlain) {
  const Scratch scratch;
  const Tensor x = array({{0.1, -0.0, 1e300}, {nan, -inf, 2.0}});
  save(scratch.path("x.CSV"), x, {.names = {"a", "b c", "d"}});
  EXPECT_EQ(scratch.read("x.CSV"), "a,\"b c\",d\n0.1,-0.0,1e+300\nnan,-inf,2.0\n");
  save(scratch.path("x.tsv"), matrix_transpose(array({{1, 2}, {3, 4}})));
  EXPECT_EQ(scratch.read("x.tsv"), "1\t3\n2\t4\n");
  save(scratch.path("x.txt"), array({0.1F, 3.0F}));
  EXPECT_EQ(scratch.read("x.txt"), "0.1\n3.0\n");
}

TEST(Saving, TextIsCompressedIfItsNameSaysSo) {
  const Scratch scratch;
  const Tensor x = random_bits(float64, {30000, 2});  // More than one block of text.
  save(scratch.path("x.csv.gz"), x);
  EXPECT_TRUE(scratch.read("x.csv.gz").starts_with("\x1F\x8B"));
  EXPECT_TRUE(load(scratch.path("x.csv.gz")).bytes() == x.bytes());
}

TEST(Saving, WhatTheReaderWouldDoubtIsNeverWritten) {
  const Scratch scratch;
  for (const char delimiter : {',', ';', '|', '\t', ' '}) {
    for (const Tensor& x : {array({{1.234, 5.678}}), array({{0.0, 1.0}, {2.5, 3.0}}),
                            array({{0, 1}, {-2, 3}}), array({{2000, 2001}, {-2, 3}}),
                            array({{nan, nan}, {nan, nan}}), array({{1, 234}, {5, 678}})}) {
      save(scratch.path("x"), x, {.delimiter = delimiter});
      EXPECT_TRUE(holds(load(scratch.path("x")), x.shape(), x.to_vector<double>())) << x;
    }
  }
}

TEST(Saving, NamesStayTextAndComeBack) {
  const Scratch scratch;
  const Names names{"=1+1",     "+a",         "-b",
                    "@SUM(A1)", "\t=x",       " =y",
                    "'=z",      "'plain",     "2019",
                    "1,5",      "NA",         "",
                    " ",        "inf",        "a,b",
                    "a;b",      "say \"hi\"", "two\nlines",
                    "cr\r\nlf", "#hash",      " padded ",
                    "\u00B5m",  "sep=;",      "x,=cmd",
                    "true",     "\uFEFFmark", "sizes,100,200,x",
                    "BZh91AY",  "a,\n1,2\n",  "a\n10;20;30\nb"};
  for (const char delimiter : {',', ';', '\t', ' '}) {
    const Tensor x = ones({2, names.size()});
    save(scratch.path("x"), x, {.names = names, .delimiter = delimiter});
    EXPECT_EQ(load_table(scratch.path("x")).names, names) << delimiter;
    for (const std::string& name : names) {
      for (const Names& few : {Names{name}, Names{name, name}}) {
        save(scratch.path("x"), ones({1, few.size()}), {.names = few, .delimiter = delimiter});
        EXPECT_EQ(load_table(scratch.path("x")).names, few) << delimiter;
      }
    }
  }
  save(scratch.path("x.csv"), zeros({0, 4}), {.names = {"=1+1", "@a", "-b", "+c"}});
  EXPECT_EQ(scratch.read("x.csv"), "\"'=1+1\",\"'@a\",\"'-b\",\"'+c\"\n");
  EXPECT_EQ(load(scratch.path("x.csv")).shape(), Shape({0, 4}));
}

TEST(Saving, BadArgumentsLeaveTheOldFile) {
  const Scratch scratch;
  const std::string text = scratch.write("x.csv", "old");
  const std::string npy = scratch.write("x.npy", "old");
  EXPECT_TRUE(refuses<ValueError>([&] { save(text, ones({1, 1, 1})); }, {"(1, 1, 1)", ".npy"}));
  EXPECT_TRUE(
      refuses<ValueError>([&] { save(text, ones({2, 2}), {.names = {"a"}}); }, {"1 names"}));
  EXPECT_TRUE(refuses<ValueError>([&] { save(text, ones(0)); }, {"empty file"}));
  EXPECT_TRUE(refuses<ValueError>([&] { save(text, ones(2), {.delimiter = '.'}); }, {"delimiter"}));
  EXPECT_TRUE(refuses<ValueError>([&] { save(npy, ones(2), {.names = {"a"}}); }, {"no names"}));
  EXPECT_TRUE(refuses<ValueError>([&] { save(scratch.path("x.mat"), ones(2)); }, {".csv"}));
  EXPECT_TRUE(refuses<ValueError>([&] { save(scratch.path("x.npz"), ones(2)); }, {"save_archive"}));
  EXPECT_TRUE(refuses<TypeError>([&] { save(npy, ones(2, {.dtype = bfloat16})); }, {"float32"}));
  EXPECT_EQ(scratch.read("x.csv") + scratch.read("x.npy"), "oldold");
  EXPECT_EQ(scratch.list(), (Names{"x.csv", "x.npy"}));
}

TEST(Saving, PipesWorkBothWays) {
  const Scratch scratch;
  const std::string path = scratch.path("pipe.npy");
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  const Tensor x = arange(50000.0);
  const std::jthread writer([&] { save(path, x); });
  EXPECT_TRUE(holds(load(path), 50000, x.to_vector<double>()));
}

TEST(Saving, PathsThatCannotBeUsed) {
  const Scratch scratch;
  const std::string missing = scratch.path("no/x.npy");
  const std::string folder = scratch.path("folder.npy");
  fs::create_directory(folder);
  EXPECT_TRUE(refuses<FileError>([&] { load(missing); }, {"load: ", missing, "No such file"}));
  EXPECT_TRUE(refuses<FileError>([&] { save(missing, ones(1)); }, {"save: ", "No such file"}));
  EXPECT_TRUE(refuses<FileError>([&] { load(folder); }, {"directory"}));
  EXPECT_TRUE(refuses<FileError>([&] { save(folder, ones(1)); }, {"directory"}));
  EXPECT_TRUE(refuses<FileError>([&] { load(""); }, {"empty"}));
  EXPECT_TRUE(
      refuses<FileError>([&] { save(scratch.path("a") + '\0' + ".npy", ones(1)); }, {"NUL"}));
}

TRINE_DEVICE_SUITE(Files);

TEST_P(Files, AViewGoesFromTheDeviceAndBack) {
  const Scratch scratch;
  const Tensor x = reshape(arange(6, {.dtype = float32, .device = device()}), {2, 3}) * 0.5;
  for (const char* name : {"x.npy", "x.csv"}) {
    save(scratch.path(name), matrix_transpose(x)(slice(_, _, -2)));
    const Tensor back = load(scratch.path(name), {.device = device()});
    EXPECT_EQ(back.device(), device());
    EXPECT_TRUE(holds(back, {2, 2}, {1, 2.5, 0, 1.5})) << name;
  }
}

TEST_P(Files, Float64IsNeverNarrowedUnasked) {
  const Scratch scratch;
  const std::string path = scratch.path("x.npy");
  save(path, array({0.5}, {.device = "cpu"}));
  EXPECT_EQ(load(path, {.dtype = float32, .device = device()}).dtype(), float32);
  if (supports(device(), float64)) {
    EXPECT_EQ(load(path, {.device = device()}).dtype(), float64);
  } else {
    EXPECT_TRUE(refuses<TypeError>([&] { load(path, {.device = device()}); }, {"dtype option"}));
  }
}

}  // namespace
}  // namespace trine::test
