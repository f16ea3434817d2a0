// Replacing routines by functions of tuples. trine/extension.py has the rest.
#include "trine/extension.hpp"

#include <array>
#include <utility>

#include "bind.hpp"
#include "callback.hpp"
#include "trine/capture.hpp"

namespace trine::python {

namespace {

namespace ext = extension;

nb::object field(const Tensor& x) { return wrap(Tensor(x)); }
nb::object field(bool flag) { return nb::bool_(flag); }
nb::object field(std::int64_t number) { return nb::int_(number); }
nb::object field(double number) { return nb::float_(number); }
nb::object field(const Shape& axes) { return to_python(axes); }
nb::object field(const std::array<std::int64_t, 2>& pair) {
  return nb::make_tuple(pair[0], pair[1]);
}

// A replacement that is not capturable runs outside the capture that reached it, and may make one.
class CaptureAsInLibrary {
 public:
  CaptureAsInLibrary() : outer_(Array::present_capture) {
    if (!detail::Recording::is_in_progress()) Array::present_capture = 0;
  }
  CaptureAsInLibrary(const CaptureAsInLibrary&) = delete;
  CaptureAsInLibrary& operator=(const CaptureAsInLibrary&) = delete;
  ~CaptureAsInLibrary() { Array::present_capture = outer_; }

 private:
  std::uint64_t outer_;
};

template <class Result>
Result result_from(const std::vector<MaybeTensor>& parts) {
  Tensors tensors;
  for (const MaybeTensor& part : parts) tensors.push_back(part.value_or(Tensor()));
  if constexpr (std::is_same_v<Result, Tensor>) {
    return tensors.at(0);
  } else if constexpr (std::is_same_v<Result, ext::Svd::Result>) {
    return {tensors.at(0), tensors.at(1), tensors.at(2)};
  } else {
    return {tensors.at(0), tensors.at(1)};
  }
}

// (device, function of the members -> None or a tuple of arrays, is_capturable) -> what removes it
template <class Routine, auto... Members>
nb::object replace_with(Arguments call) {
  using Result = typename Routine::Result;
  const auto device = convert<Device>(call[0]);
  const ext::ReplacementOptions options{convert<bool>(call[2])};
  const auto function = [callback =
                             Callback(call[1])](const Routine& job) -> std::optional<Result> {
    const Locked locked;
    const CaptureAsInLibrary scope;
    const nb::object parts = call_back(callback.get(), field(job.*Members)...);
    if (parts.is_none()) return std::nullopt;
    return result_from<Result>(convert<std::vector<MaybeTensor>>(parts));
  };
  const ext::Replacement replacement =
      unlocked([&] { return ext::replace_routine<Routine>(device, function, options); });
  return nb::cpp_function([replacement] { replacement.remove(); });
}

}  // namespace

void add_extension(nb::module_& module) {
  using namespace extension;
  nb::module_ part = module.def_submodule("extension");
  bind_plain(part, "load_backend", load_backend);
  define(part, "Matmul", 3, replace_with<Matmul, &Matmul::a, &Matmul::b>);
  define(part, "Scan", 3, replace_with<Scan, &Scan::x, &Scan::product>);
  define(part, "Sort", 3,
         replace_with<Sort, &Sort::x, &Sort::descending, &Sort::stable, &Sort::wants_values,
                      &Sort::wants_indices>);
  define(part, "TopK", 3, replace_with<TopK, &TopK::x, &TopK::k, &TopK::largest>);
  define(part, "Fft", 3,
         replace_with<Fft, &Fft::x, &Fft::axes, &Fft::inverse, &Fft::scale, &Fft::real_length>);
  define(part, "Convolution", 3,
         replace_with<Convolution, &Convolution::input, &Convolution::weight, &Convolution::stride,
                      &Convolution::padding, &Convolution::dilation, &Convolution::groups,
                      &Convolution::output_size>);
  define(part, "LuFactor", 3, replace_with<LuFactor, &LuFactor::a>);
  define(part, "Cholesky", 3, replace_with<Cholesky, &Cholesky::a>);
  define(part, "SolveTriangular", 3,
         replace_with<SolveTriangular, &SolveTriangular::a, &SolveTriangular::b,
                      &SolveTriangular::lower, &SolveTriangular::unit_diagonal>);
  define(part, "Qr", 3, replace_with<Qr, &Qr::a, &Qr::q_columns>);
  define(part, "Svd", 3, replace_with<Svd, &Svd::a, &Svd::wants_vectors>);
  define(part, "Eigh", 3, replace_with<Eigh, &Eigh::a, &Eigh::wants_vectors>);
  define(part, "SparseMatmul", 3,
         replace_with<SparseMatmul, &SparseMatmul::data, &SparseMatmul::indices,
                      &SparseMatmul::indptr, &SparseMatmul::dense>);
}

}  // namespace trine::python
