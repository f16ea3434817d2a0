#include "baselines/process.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <memory>

#include "peers/peer.hpp"

namespace bench {

namespace {

// A child whose standard input and output are one socket.
class Process {
 public:
  explicit Process(std::vector<std::string> command) : name_(command.front()) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw std::runtime_error("cannot make a socket for " + name_);
    }
    socket_ = ends[0];
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const int error = posix_spawnp(&child_, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error != 0) {
      close(socket_);
      throw Unavailable("cannot start " + name_ + ": " + std::strerror(error));
    }
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    finish();
    close(socket_);
  }

  void write_line(const std::string& text) const {
    const std::string line = text + '\n';
    send(socket_, line.data(), line.size(), MSG_NOSIGNAL);
  }

  std::string read_line() {
    std::string line;
    for (char letter = 0; read(socket_, &letter, 1) == 1; line += letter) {
      if (letter == '\n') return line;
    }
    const int status = finish();
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGILL) {
      throw Unavailable(name_ + " was built for another CPU");
    }
    if (WIFEXITED(status) && WEXITSTATUS(status) == unavailable_status) throw Unavailable(line);
    throw std::runtime_error(name_ + " failed: " + line);
  }

  // Ends the child's input and returns its status, as waitpid gives it.
  int finish() {
    if (child_ != 0) {
      shutdown(socket_, SHUT_WR);
      waitpid(child_, &status_, 0);
      child_ = 0;
    }
    return status_;
  }

 private:
  std::string name_;
  int socket_ = -1;
  pid_t child_ = 0;
  int status_ = 0;
};

}  // namespace

std::string beside_program(const std::string& name) {
  return std::filesystem::canonical("/proc/self/exe").replace_filename(name);
}

Contender peer(const std::vector<std::string>& command, double work) {
  const auto process = std::make_shared<Process>(command);
  return {process->read_line(), work, [process](std::int64_t runs) {
            process->write_line(std::to_string(runs));
            return std::stod(process->read_line());
          }};
}

Contender timed_command(const std::string& label, const std::vector<std::string>& command) {
  return {label, 0, [=](std::int64_t runs) {
            return seconds_of([&] {
              for (std::int64_t run = 0; run < runs; ++run) {
                if (Process(command).finish() != 0) throw Unavailable(label + " failed");
              }
            });
          }};
}

}  // namespace bench
