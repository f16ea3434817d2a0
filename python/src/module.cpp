#include "array.hpp"
#include "parts.hpp"

NB_MODULE(_core, module) {
  using namespace trine::python;
  module.doc() = "The native half of trine.";
  // Arrays that other modules' globals hold may outlive this one.
  nb::set_leak_warnings(false);

  trine::binding::set_wait_callback(LazilyUnlocked::before_waiting);
  prepare_interrupts();

  add_errors(module);
  add_devices(module);
  add_array_class(module);
  add_shortcut_class(module);
  add_elementwise(module);
  add_importing(module);
  add_dlpack(module);
  add_runtime(module);
  add_events(module);
  add_files(module);
  add_random(module);
  add_symbols(module);
  add_capture(module);
  add_derivatives(module);
  add_leaves(module);
  add_extension(module);
  add_sparse(module);
  add_sparse_solvers(module);
  add_sparse_factors(module);
  add_distributed(module);

  Functions functions{module.def_submodule("ops"), module.def_submodule("groups"),
                      module.def_submodule("others")};
  add_creation(functions);
  add_views(functions);
  add_reductions(functions);
  add_arrangements(functions);
  add_searching(functions);
  add_numerics(functions);
  add_statistics(functions);
  add_fft(functions);
  add_special(functions);
  add_dense(functions);
  add_factorisations(functions);
  add_matrix_functions(functions);
  add_nn(functions);
  add_windows(functions);
}
