// Baselines that run in a process of their own.
#pragma once

#include <string>
#include <vector>

#include "contest.hpp"

namespace bench {

/// The path of a file beside this program.
std::string beside_program(const std::string& name);

/// Starts a program that speaks the protocol of peers/peer.hpp. Throws Unavailable if it cannot be
/// started or was built for another CPU.
Contender peer(const std::vector<std::string>& command, double work);

/// Times a whole command. Throws Unavailable if it fails.
Contender timed_command(const std::string& label, const std::vector<std::string>& command);

}  // namespace bench
