// The native half of trine/_symbols.py and trine/_custom.py, whose classes wrap these.
#include "symbols.hpp"

#include <utility>
#include <variant>

#include "bind.hpp"
#include "trine/custom.hpp"
#include "trine/special/symbols.hpp"

namespace trine::python {

using namespace custom;

namespace {

template <class T>
std::vector<T> list_of(nb::handle items) {
  std::vector<T> list;
  for (const nb::handle item : items) list.push_back(nb::cast<T>(item));
  return list;
}

template <class Result, class... Parameters>
std::function<Result(Parameters...)> calling(nb::handle function) {
  return [function](Parameters... arguments) {
    if constexpr (std::is_void_v<Result>) {
      call_back(function, arguments...);
    } else {
      return nb::cast<Result>(call_back(function, arguments...));
    }
  };
}

template <class T>
nb::object copy_of(const T& value) {
  return nb::cast(value, nb::rv_policy::copy);
}

void add_values(nb::module_& module) {
  nb::class_<Symbol>(module, "Symbol")
      .def("dtype", [](const Symbol& x) { return to_python(x.dtype()); })
      .def("astype", [](const Symbol& x, nb::handle to) { return x.astype(convert<DType>(to)); })
      .def("bitcast",
           [](const Symbol& x, nb::handle to) { return bitcast(x, convert<DType>(to)); });
  nb::class_<Variable>(module, "Variable")
      .def(nb::init<const Symbol&>())
      .def("dtype", [](const Variable& variable) { return to_python(variable.dtype()); })
      .def("read", &Variable::value)
      .def("assign", [](Variable& variable, const Symbol& value) { variable = value; });
  module.def("register", [](nb::object type) { symbol_class = type.release().ptr(); });
  module.def("number", [](nb::handle number) { return Symbol(convert<Scalar>(number)); });
  module.def("apply", [](const char* function, nb::handle operands) {
    return Symbol::apply(function, list_of<Symbol>(operands));
  });
  module.def("apply_special", [](const char* function, nb::handle operands) {
    nb::list results;
    for (const Symbol& result : apply_special(function, list_of<Symbol>(operands))) {
      results.append(copy_of(result));
    }
    return results;
  });
  module.def("when", [](const Symbol& condition, nb::handle then) {
    when(condition, calling<void>(then));
  });
  module.def("while_loop", [](const Symbol& limit, nb::handle condition, nb::handle body) {
    while_loop(limit, calling<Symbol>(condition), calling<void>(body));
  });
  module.def("for_loop",
             [](const Symbol& begin, const Symbol& end, const Symbol& step, nb::handle body) {
               for_loop(begin, end, step, calling<void, Symbol>(body));
             });
}

void add_kernel_parameters(nb::module_& module) {
  nb::class_<KernelArray>(module, "Array")
      .def("dtype", [](const KernelArray& array) { return to_python(array.dtype()); })
      .def("ndim", &KernelArray::ndim)
      .def("size", &KernelArray::size)
      .def("shape", [](const KernelArray& array, int axis) { return array.shape(axis); })
      .def("load", &KernelArray::operator[])
      .def("store", &KernelArray::store)
      .def("atomic_add", &KernelArray::atomic_add)
      .def("atomic_min", &KernelArray::atomic_min)
      .def("atomic_max", &KernelArray::atomic_max)
      .def("atomic_and", &KernelArray::atomic_and)
      .def("atomic_or", &KernelArray::atomic_or)
      .def("atomic_xor", &KernelArray::atomic_xor)
      .def("atomic_exchange", &KernelArray::atomic_exchange)
      .def("atomic_compare_exchange", &KernelArray::atomic_compare_exchange);

  constexpr auto combining = calling<Symbol, Symbol, Symbol>;
  nb::class_<KernelThread>(module, "Thread")
      .def("index", &KernelThread::index)
      .def("group", &KernelThread::group)
      .def("global_index", &KernelThread::global_index)
      .def("group_size", &KernelThread::group_size)
      .def("group_count", &KernelThread::group_count)
      .def("barrier", &KernelThread::barrier)
      .def("shared",
           [](const KernelThread& thread, nb::handle size, nb::handle dtype) {
             return thread.shared(convert<std::int64_t>(size), convert<DType>(dtype));
           })
      .def("reduce", [](const KernelThread& thread, const Symbol& value,
                        nb::handle combine) { return thread.reduce(value, combining(combine)); })
      .def("inclusive_scan",
           [](const KernelThread& thread, const Symbol& value, nb::handle combine) {
             return thread.inclusive_scan(value, combining(combine));
           })
      .def("exclusive_scan", [](const KernelThread& thread, const Symbol& value,
                                const Symbol& identity, nb::handle combine) {
        return thread.exclusive_scan(value, identity, combining(combine));
      });
}

nb::object call_elementwise(const DynamicElementwise& function, nb::handle definition,
                            nb::handle arguments) {
  auto operands = convert<std::vector<Operand>>(arguments);
  const auto record = [&](std::span<const Symbol> parameters) {
    const Locked lock;
    nb::list given;
    for (const Symbol& parameter : parameters) given.append(copy_of(parameter));
    return list_of<Symbol>(call_back(definition, given));
  };
  return to_python(unlocked([&] { return function.call(record, operands); }));
}

nb::object call_gpu_kernel(const DynamicGpuKernel& kernel, nb::handle definition, nb::handle groups,
                           const nb::tuple& objects) {
  const Arguments call = items_of(objects);
  std::vector<DynamicGpuKernel::Argument> arguments;
  for (const nb::handle object : call) {
    if (nb::isinstance<KernelOutput>(object)) {
      arguments.emplace_back(nb::cast<const KernelOutput&>(object));
    } else {
      arguments.emplace_back(convert<Operand>(object, call));
    }
  }
  const auto record = [&](const KernelThread& thread,
                          std::span<const DynamicGpuKernel::Parameter> parameters) {
    const Locked lock;
    nb::list given;
    for (const auto& parameter : parameters) {
      given.append(std::visit([](const auto& each) { return copy_of(each); }, parameter));
    }
    call_back(definition, copy_of(thread), given);
  };
  const auto count = convert<std::int64_t>(groups);
  return to_python(unlocked([&] { return kernel.call(record, count, arguments); }));
}

}  // namespace

nb::object call_on_symbols(const char* function, Arguments call) {
  nb::list arguments;
  for (PyObject* argument : call) arguments.append(nb::handle(argument));
  return from_package("_symbols", "call")(function, arguments);
}

void add_symbols(nb::module_& core) {
  nb::module_ module = core.def_submodule("symbols");
  add_values(module);
  add_kernel_parameters(module);
  nb::class_<DynamicElementwise>(module, "Elementwise")
      .def(nb::init<>())
      .def("call", call_elementwise, nb::arg(), nb::arg());
  nb::class_<DynamicGpuKernel>(module, "GpuKernel")
      .def(nb::init<std::int64_t>())
      .def("call", call_gpu_kernel, nb::arg(), nb::arg().none(), nb::arg());
  nb::class_<KernelOutput>(module, "Output")
      .def_static("blank",
                  [](nb::handle shape, nb::handle dtype) {
                    return KernelOutput(convert<Shape>(shape), convert<DType>(dtype));
                  })
      .def_static("copy_of",
                  [](nb::handle initial) { return KernelOutput(convert<Tensor>(initial)); });
}

}  // namespace trine::python
