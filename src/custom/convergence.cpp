// A barrier that only some threads reach hangs a GPU or gives wrong results, so it is refused.
#include <algorithm>

#include "core/text.hpp"
#include "custom/kernel.hpp"
#include "trine/error.hpp"

namespace trine::detail {

namespace {

// Finds the values that may differ between the threads of a group.
class Divergence {
 public:
  explicit Divergence(const scalar::Body& body) : varies_(body.dtypes.size()) {
    // A loop carries a variable back to earlier statements.
    while (std::exchange(has_changed_, false)) visit(body.block, false);
  }

 private:
  void mark(scalar::Name name, bool varies) {
    if (varies && !varies_[name]) varies_[name] = has_changed_ = true;
  }

  void visit(const scalar::Block& block, bool is_divergent) {
    for (const scalar::Statement& statement : block.statements) visit(statement, is_divergent);
  }

  void visit(const scalar::Statement& statement, bool is_divergent) {
    using enum scalar::Verb;
    const bool operands_vary =
        std::ranges::any_of(statement.operands, [&](scalar::Name each) { return varies_[each]; });
    switch (statement.verb) {
      // Whatever is read from memory that threads write varies too.
      case output:
      case shared:
      case thread: mark(statement.result, true); break;
      case assign: mark(statement.operands[0], operands_vary || is_divergent); break;
      case branch: visit(statement.blocks[0], operands_vary || is_divergent); break;
      case loop:
        for (const scalar::Block& block : statement.blocks) {
          visit(block, varies_[statement.blocks[0].results[0]] || is_divergent);
        }
        break;
      case store: break;
      case barrier:
      case reduce:
      case inclusive_scan:
      case exclusive_scan: visit_collective(statement, is_divergent); break;
      default: mark(statement.result, operands_vary);
    }
  }

  void visit_collective(const scalar::Statement& statement, bool is_divergent) {
    if (is_divergent) {
      fail<ValueError>(gpu_kernel_name, "all threads of a group must reach a barrier, a reduce or ",
                       "a scan together, but one is in a loop or branch that may differ between ",
                       "them; let that depend only on group(), numbers, inputs and reduce()");
    }
    for (const scalar::Block& combine : statement.blocks) {
      visit(combine, true);
      mark(statement.result, statement.verb != scalar::Verb::reduce || varies_[combine.results[0]]);
    }
  }

  std::vector<bool> varies_;
  bool has_changed_ = true;
};

}  // namespace

void require_convergence(const scalar::Body& body) { const Divergence checked(body); }

}  // namespace trine::detail
