// Where the demo's table comes from.
#pragma once

#include <span>
#include <string>
#include <trine/io.hpp>

/// A million rows of float32 in which neighbouring columns correlate, with gaps and outliers.
trine::Table generate_table();

/// The numbers in a file, as floats on the CPU. Each argument is one of trine::LoadOptions, as in
/// "--decimal=,". Throws an exception that tells what is wrong with an argument or the file.
trine::Table read_table(const std::string& path, std::span<char* const> arguments);
