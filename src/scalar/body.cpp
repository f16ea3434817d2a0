#include "scalar/body.hpp"

#include <deque>
#include <mutex>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <utility>

#include "core/brief_mutex.hpp"
#include "core/lasting.hpp"

namespace trine::detail::scalar {

namespace {

// Bytes that are equal only for equal bodies.
class BodyKey {
 public:
  explicit BodyKey(const Body& body) { add_all(body.dtypes, body.block); }
  std::string take() { return std::move(bytes_); }

 private:
  template <class... Parts>
  void add_all(const Parts&... parts) {
    (add(parts), ...);
  }

  template <class T>
    requires std::has_unique_object_representations_v<T>
  void add(const T& plain) {
    bytes_.append(reinterpret_cast<const char*>(&plain), sizeof(T));
  }
  template <class T>
  void add(const std::vector<T>& items) {
    add(static_cast<std::uint32_t>(items.size()));
    for (const T& item : items) add(item);
  }
  void add(const Block& block) { add_all(block.parameters, block.statements, block.results); }
  void add(const Statement& statement) {
    add_all(statement.verb, statement.op, statement.detail, statement.literal, statement.operands,
            statement.blocks, statement.result);
  }

  std::string bytes_;
};

struct BodyTable {
  BriefMutex mutex;
  std::deque<Body> bodies;
  std::unordered_map<std::string, std::uint64_t> numbers;
};

BodyTable& body_table() {
  return lasting([] { return BodyTable(); });
}

}  // namespace

std::uint64_t intern(Body body) {
  std::string key = BodyKey(body).take();
  BodyTable& table = body_table();
  const std::scoped_lock lock(table.mutex);
  if (const auto found = table.numbers.find(key); found != table.numbers.end()) {
    return found->second;
  }
  table.bodies.push_back(std::move(body));
  return table.numbers[std::move(key)] = table.bodies.size();
}

const Body& interned(std::uint64_t number) {
  BodyTable& table = body_table();
  const std::scoped_lock lock(table.mutex);
  return table.bodies.at(number - 1);
}

}  // namespace trine::detail::scalar
