// An array's elements as Python numbers, lists, bytes, text and buffers.
#include <array>
#include <complex>
#include <memory>
#include <utility>

#include "bind.hpp"
#include "trine/error.hpp"
#include "trine/views.hpp"

namespace trine::python {

namespace {

nb::object number(bool value) { return nb::bool_(value); }
nb::object number(std::int64_t value) { return nb::int_(value); }
nb::object number(std::uint64_t value) { return nb::int_(value); }
nb::object number(double value) { return nb::float_(value); }
nb::object number(std::complex<double> value) {
  return checked(PyComplex_FromDoubles(value.real(), value.imag()));
}

// Calls `use` with a value of the C++ type that stands for the dtype's Python type.
template <class Use>
nb::object with_python_type(DType dtype, const Use& use) {
  if (dtype == bool_) return use(bool{});
  if (is_signed_integer(dtype)) return use(std::int64_t{});
  if (is_unsigned_integer(dtype)) return use(std::uint64_t{});
  return is_floating(dtype) ? use(double{}) : use(std::complex<double>{});
}

nb::object item(const Array& self) {
  const Tensor x = self.value();
  return with_python_type(x.dtype(), [&]<class T>(T /*type*/) {
    return number(unlocked([&] { return x.item<T>(); }));
  });
}

// NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than the shape.
nb::object nest(const Shape& shape, std::size_t axis, const std::function<nb::object()>& next) {
  if (axis == shape.size()) return next();
  nb::object list = checked(PyList_New(shape[axis]));
  for (std::int64_t k = 0; k < shape[axis]; ++k) {
    PyList_SET_ITEM(list.ptr(), k, nest(shape, axis + 1, next).release().ptr());
  }
  return list;
}

nb::object to_list(const Array& self) {
  const Tensor x = self.value();
  return with_python_type(x.dtype(), [&]<class T>(T /*type*/) {
    // On the host, since the device may lack T.
    const std::vector<T> values = unlocked([&] { return x.to(Device()).to_vector<T>(); });
    return nest(x.shape(), 0, [next = values.begin()]() mutable { return number(T{*next++}); });
  });
}

nb::object to_bytes(const Array& self) {
  const Tensor x = self.value();
  const std::vector<std::byte> bytes = unlocked([&] { return x.bytes(); });
  return checked(
      PyBytes_FromStringAndSize(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)));
}

nb::object to_text(const Array& self, int precision, std::int64_t threshold, int edge_items,
                   int line_width) {
  const Tensor x = self.value();
  const PrintOptions options{precision, threshold, edge_items, line_width};
  return nb::str(unlocked([&] { return to_string(x, options); }).c_str());
}

bool is_true(const Array& self) {
  const Tensor x = self.value();
  return unlocked([&] { return static_cast<bool>(x); });
}

// What an exported buffer points into. It is a snapshot: a write to the array copies first.
struct Export {
  std::shared_ptr<const void> elements;
  std::vector<Py_ssize_t> shape;
  std::vector<Py_ssize_t> strides;
};

template <class T>
std::shared_ptr<const void> pin(const Tensor& vector) {
  const auto reader = std::make_shared<Accessor<const T, 1>>(vector.read<T, 1>());
  return {reader, vector.size() > 0 ? static_cast<const void*>(reader->data()) : reader.get()};
}

struct BufferFormat {
  DType dtype;
  const char* code;
  std::shared_ptr<const void> (*pin)(const Tensor&);
};
template <class T>
constexpr BufferFormat format(const char* code) {
  return {dtype_of<T>, code, pin<T>};
}
constexpr bool is_long_wide = sizeof(long) == 8;
constexpr std::array buffer_formats{
    format<bool>("?"),
    format<std::int8_t>("b"),
    format<std::int16_t>("h"),
    format<std::int32_t>("i"),
    format<std::int64_t>(is_long_wide ? "l" : "q"),
    format<std::uint8_t>("B"),
    format<std::uint16_t>("H"),
    format<std::uint32_t>("I"),
    format<std::uint64_t>(is_long_wide ? "L" : "Q"),
    format<Float16>("e"),
    format<float>("f"),
    format<double>("d"),
    format<std::complex<float>>("Zf"),
    format<std::complex<double>>("Zd"),
};

[[noreturn]] void refuse_buffer(const char* reason) {
  PyErr_SetString(PyExc_BufferError, reason);
  nb::raise_python_error();
}

const BufferFormat& format_to_export(const Tensor& x, int flags) {
  if (!x.device().is_cpu()) refuse_buffer("the array is not on the CPU; use to_device('cpu')");
  if ((flags & PyBUF_WRITABLE) != 0) refuse_buffer("an array's buffer is a read-only snapshot");
  if ((flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS && x.ndim() > 1) {
    refuse_buffer("an array's buffer is in row-major order");
  }
  for (const BufferFormat& candidate : buffer_formats) {
    if (candidate.dtype == x.dtype()) return candidate;
  }
  refuse_buffer("the buffer protocol has no code for this dtype");
}

int get_buffer(PyObject* self, Py_buffer* view, int flags) {
  view->obj = nullptr;
  return guarded([&] {
    const Tensor x = Array::from(self)->value();
    const BufferFormat& kind = format_to_export(x, flags);
    const auto width = static_cast<Py_ssize_t>(itemsize(x.dtype()));
    auto exported = std::make_unique<Export>();
    exported->elements = unlocked([&] { return kind.pin(ravel(contiguous(x))); });
    exported->shape.assign(x.shape().begin(), x.shape().end());
    exported->strides.resize(exported->shape.size());
    PyBuffer_FillContiguousStrides(x.ndim(), exported->shape.data(), exported->strides.data(),
                                   static_cast<int>(width), 'C');
    const auto asks = [&](int request) { return (flags & request) == request; };
    *view = {.buf = const_cast<void*>(exported->elements.get()),
             .obj = Py_NewRef(self),
             .len = x.size() * width,
             .itemsize = width,
             .readonly = 1,
             .ndim = asks(PyBUF_ND) ? x.ndim() : 1,
             .format = asks(PyBUF_FORMAT) ? const_cast<char*>(kind.code) : nullptr,
             .shape = asks(PyBUF_ND) ? exported->shape.data() : nullptr,
             .strides = asks(PyBUF_STRIDES) ? exported->strides.data() : nullptr,
             .suboffsets = nullptr,
             .internal = exported.release()};
    return 0;
  });
}

void release_buffer(PyObject* /*self*/, Py_buffer* view) {
  delete static_cast<Export*>(view->internal);
}

}  // namespace

void add_buffer_slots(Slots& slots) {
  slots.push_back(slot(Py_bf_getbuffer, get_buffer));
  slots.push_back(slot(Py_bf_releasebuffer, release_buffer));
}

void add_reading(ArrayClass& array) {
  array.def("_item", item)
      .def("tolist", to_list, "The elements as nested lists of Python numbers.")
      .def("tobytes", to_bytes, "The elements' bytes in row-major order.")
      .def("__bool__", is_true)
      .def("_to_text", to_text);
}

}  // namespace trine::python
