// Living beside the interpreter: its lock, its exceptions, and the package's Python half.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "interrupts.hpp"

namespace trine::python {

namespace nb = nanobind;

/// Releases the GIL while it lives, if asked to.
class Unlocked {
 public:
  explicit Unlocked(bool release = true) {
    if (!release) return;
    interruptible_.emplace(true);
    state_ = PyEval_SaveThread();
  }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() {
    if (state_ != nullptr) relock();
  }

 private:
  void relock() noexcept;
  std::optional<Interruptible> interruptible_;
  PyThreadState* state_ = nullptr;
};

/// Holds the GIL while it lives, on any thread.
class Locked {
 public:
  Locked() noexcept;
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { PyGILState_Release(state_); }

 private:
  Interruptible interruptible_{false};
  PyGILState_STATE state_;
};

/// Keeps the GIL, which costs more to trade than an op does to record, until trine starts to
/// compile, run or wait for recorded work. Code within it must not use Python.
class LazilyUnlocked {
 public:
  LazilyUnlocked() : outer_(std::exchange(current, this)) {}
  LazilyUnlocked(const LazilyUnlocked&) = delete;
  LazilyUnlocked& operator=(const LazilyUnlocked&) = delete;
  ~LazilyUnlocked() { current = outer_; }

  /// For binding::set_wait_callback.
  static void before_waiting();

 private:
  static constinit inline thread_local LazilyUnlocked* current = nullptr;

  LazilyUnlocked* outer_;
  std::optional<Unlocked> unlocked_;
};

/// What `work` returns, computed without the GIL.
template <class Work>
auto unlocked(const Work& work) {
  const Unlocked scope;
  return work();
}

/// Makes the exception in flight Python's current error.
void set_python_error() noexcept;

/// Runs the body of a slot, or of another function that CPython calls directly. The body gives an
/// nb::object or a status; an exception becomes null or -1.
template <class Body>
auto guarded(const Body& body) noexcept {
  constexpr bool gives_object = std::is_same_v<decltype(body()), nb::object>;
  try {
    if constexpr (gives_object) {
      return body().release().ptr();
    } else {
      return body();
    }
  } catch (...) {
    set_python_error();
    if constexpr (gives_object) {
      return static_cast<PyObject*>(nullptr);
    } else {
      return decltype(body()){-1};
    }
  }
}

/// A function of any of CPython's calling conventions, as a PyMethodDef holds it.
template <class Function>
PyCFunction as_method(Function* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

/// Takes a new reference from the C API, and throws Python's error if it is null.
nb::object checked(PyObject* result);

nb::object call_with_tuple(nb::handle function, const nb::tuple& arguments);
/// Calls a user's function, which may run for long enough to see the interpreter exit.
template <class... Objects>
nb::object call_back(nb::handle function, const Objects&... arguments) {
  return call_with_tuple(function, nb::make_tuple(arguments...));
}

/// Throws TypeError, naming what was wanted and the object's type.
[[noreturn]] void refuse(const std::string& wanted, nb::handle object);

/// An attribute of one of the package's Python modules, such as ("_importing", "asarray").
nb::object from_package(const char* module, const char* name);

}  // namespace trine::python
