// The parts of the module trine._core, one for each source file.
#pragma once

#include <vector>

#include "interpreter.hpp"

namespace trine::python {

using Slots = std::vector<PyType_Slot>;
using Methods = std::vector<PyMethodDef>;

template <class Function>
PyType_Slot slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

// CPython calls slots with no dispatch in between, so all that is hot is one.
void add_operator_slots(Slots& slots);
void add_indexing_slots(Slots& slots);
void add_buffer_slots(Slots& slots);
void add_reading(Slots& slots, Methods& methods);

void add_errors(nb::module_& module);
void add_devices(nb::module_& module);
void add_array_class(nb::module_& module);
void add_shortcut_class(nb::module_& module);
void add_elementwise(nb::module_& module);
void add_importing(nb::module_& module);
void add_dlpack(nb::module_& module);
void add_runtime(nb::module_& module);
void add_events(nb::module_& module);
void add_files(nb::module_& module);
void add_random(nb::module_& module);
void add_symbols(nb::module_& core);
void add_capture(nb::module_& module);
void add_derivatives(nb::module_& module);
void add_leaves(nb::module_& module);
void add_extension(nb::module_& module);

/// Private functions that take every argument by position. The package's Python modules give them
/// their keywords, defaults, types and docstrings.
struct Functions {
  nb::module_ ops;     ///< These return an array.
  nb::module_ groups;  ///< These return a tuple of arrays.
  nb::module_ others;
};
void add_creation(Functions& functions);
void add_views(Functions& functions);
void add_reductions(Functions& functions);
void add_arrangements(Functions& functions);
void add_searching(Functions& functions);
void add_numerics(Functions& functions);
void add_dense(Functions& functions);
void add_factorisations(Functions& functions);
void add_matrix_functions(Functions& functions);
void add_fft(Functions& functions);
void add_nn(Functions& functions);
void add_windows(Functions& functions);
void add_special(Functions& functions);
void add_statistics(Functions& functions);

void add_sparse(nb::module_& module);
void add_sparse_solvers(nb::module_& module);
void add_sparse_factors(nb::module_& module);
void add_distributed(nb::module_& module);

}  // namespace trine::python
