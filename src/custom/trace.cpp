#include "custom/trace.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <complex>
#include <utility>

#include "core/text.hpp"
#include "graph/primitives.hpp"
#include "ops/typing.hpp"
#include "trine/error.hpp"

namespace trine::detail {

using scalar::Name;
using scalar::Verb;

namespace {

constinit thread_local Trace* current_trace = nullptr;
constinit std::atomic<std::uint64_t> traces_begun{0};

// Something that promotes as the symbol does, so that tensors and symbols have one set of rules.
Operand stand_in_for(const Symbol& symbol, Device device) {
  const DType dtype = symbol.dtype();
  if (!SymbolAccess::is_weak(symbol)) return empty_tensor(0, dtype, device);
  if (dtype == uint64) return ~std::uint64_t{0};
  if (dtype == float32) return 0.0F;
  if (dtype == complex64) return std::complex<float>();
  switch (kind_of(dtype)) {
    case Kind::boolean: return false;
    case Kind::integer: return 0;
    case Kind::floating: return 0.0;
    default: return std::complex<double>();
  }
}

}  // namespace

Constant NumberParameter::pass(std::string_view function, const Scalar& number) const {
  for (const DType use : uses) {
    if (use != dtype) make_constant(function, number, use);
  }
  return make_constant(function, number, dtype);
}

Trace::Trace(Device device)
    : device_(device), id_(++traces_begun), is_scope_open_{true}, blocks_(1) {
  outer_ = std::exchange(current_trace, this);
}

Trace::~Trace() { current_trace = outer_; }

Trace& Trace::current(std::string_view function) {
  if (current_trace == nullptr) {
    fail<ValueError>(function, "symbols exist only while an elementwise function or a GPU kernel ",
                     "is being recorded, and on its thread; this one has escaped");
  }
  return *current_trace;
}

Symbol Trace::define(DType dtype) {
  dtypes_.push_back(dtype);
  scopes_.push_back(blocks_.back().scope);
  return SymbolAccess::make(id_, static_cast<Name>(dtypes_.size() - 1), dtype);
}

Symbol Trace::parameter(DType dtype) {
  const Symbol symbol = define(dtype);
  blocks_.back().block.parameters.push_back(SymbolAccess::name(symbol));
  return symbol;
}

Symbol Trace::number_parameter(DType dtype) {
  const Symbol symbol = parameter(native_dtype(device_, dtype));
  number_names_.push_back(SymbolAccess::name(symbol));
  numbers_.push_back({symbol.dtype(), {}});
  return SymbolAccess::with_weakness(symbol, true);
}

void Trace::add(scalar::Statement statement) {
  blocks_.back().block.statements.push_back(std::move(statement));
}

Symbol Trace::add(scalar::Statement statement, DType dtype) {
  const Symbol result = define(dtype);
  statement.result = SymbolAccess::name(result);
  add(std::move(statement));
  return result;
}

void Trace::close_block() {
  is_scope_open_[blocks_.back().scope] = false;
  blocks_.pop_back();
}

scalar::Block Trace::nest(const std::function<std::vector<Name>()>& record) {
  blocks_.push_back({is_scope_open_.size(), {}});
  is_scope_open_.push_back(true);
  std::vector<Name> results;
  try {
    results = record();
  } catch (...) {
    close_block();  // The definition may catch this, and go on.
    throw;
  }
  scalar::Block block = std::move(blocks_.back().block);
  close_block();
  block.results = std::move(results);
  return block;
}

Name Trace::name_of(std::string_view function, const Symbol& symbol) const {
  if (SymbolAccess::trace(symbol) != id_) {
    fail<ValueError>(function, "a symbol has escaped from another function or kernel; pass values ",
                     "as arguments and results");
  }
  const Name name = SymbolAccess::name(symbol);
  if (!is_scope_open_[scopes_[name]]) {
    fail<ValueError>(function, "a symbol has escaped from the loop or branch that made it; assign ",
                     "it to a Variable that was made before that");
  }
  return name;
}

Name Trace::as(std::string_view function, const Symbol& symbol, DType dtype) {
  if (const Scalar* number = SymbolAccess::known(symbol)) {
    const Constant bits = make_constant(function, *number, dtype);
    return SymbolAccess::name(add({.verb = Verb::literal, .literal = bits}, dtype));
  }
  const Name name = name_of(function, symbol);
  const auto number = std::ranges::find(number_names_, name);
  if (number != number_names_.end()) {
    // Its dtype is not settled until all of its uses are known.
    std::vector<DType>& uses = numbers_[number - number_names_.begin()].uses;
    if (std::ranges::count(uses, dtype) == 0) uses.push_back(dtype);
  } else if (symbol.dtype() == dtype) {
    return name;
  }
  return SymbolAccess::name(add({.op = Op::cast, .operands = {name}}, dtype));
}

Name Trace::as_held_by(std::string_view function, std::string_view holder, const Symbol& symbol,
                       DType dtype) {
  const bool fits = SymbolAccess::is_weak(symbol) ? kind_of(symbol.dtype()) <= kind_of(dtype)
                                                  : promote_types(symbol.dtype(), dtype) == dtype;
  if (!fits) {
    fail<TypeError>(function, holder, " of ", dtype, " cannot hold a value of ", symbol.dtype(),
                    "; convert one of them with astype");
  }
  return as(function, symbol, dtype);
}

DType Trace::own_dtype(const Symbol& symbol) const {
  return operand_dtype("", Op::cast, {&symbol, 1});
}

DType Trace::operand_dtype(std::string_view function, Op op,
                           std::span<const Symbol> operands) const {
  // An operand that is given twice changes nothing.
  Operand first = stand_in_for(operands.front(), device_);
  Operand middle = stand_in_for(operands[operands.size() / 2], device_);
  Operand last = stand_in_for(operands.back(), device_);
  return detail::operand_dtype(function, op, device_, {&first, &middle, &last});
}

Traced Trace::finish(std::string_view function, std::span<const Symbol> results) {
  Traced traced;
  for (const Symbol& result : results) {
    traced.results.push_back(own_dtype(result));
    const Name name = as(function, result, traced.results.back());
    blocks_[0].block.results.push_back(name);
  }
  // A number with one use is converted on the host, so that float32 work needs no float64.
  for (std::size_t i = 0; i < numbers_.size(); ++i) {
    NumberParameter& number = numbers_[i];
    if (number.uses.size() <= 1) number.dtype = number.uses.empty() ? bool_ : number.uses[0];
    dtypes_[number_names_[i]] = number.dtype;
  }
  traced.numbers = std::move(numbers_);
  traced.body = scalar::intern({std::move(dtypes_), std::move(blocks_[0].block)});
  return traced;
}

}  // namespace trine::detail
