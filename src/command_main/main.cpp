#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "trine/command.hpp"

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
  return trine::binding::run_command(arguments, std::cout, std::cerr);
}
