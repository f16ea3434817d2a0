// The part of cusparse.h that trine uses, declared here so that building needs no toolkit.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dynamic_library.hpp"
#include "cuda/api.hpp"

namespace trine::detail::cuda::cusparse {

/// Toolkits 12 and 13 both have this version.
inline constexpr const char* file_name = "libcusparse.so.12";
/// The minor version from which it is toolkit 13's.
inline constexpr int first_of_toolkit_13 = 6;

using Status = int;
using Handle = void*;
using Descriptor = void*;

inline constexpr Status allocation_failed = 2;
inline constexpr int minor_version = 1;
inline constexpr int untransposed = 0;
inline constexpr int zero_based = 0;
inline constexpr int index_of_32_bits = 2;
inline constexpr int default_algorithm = 0;

enum DataType : int { real_32 = 0, real_64 = 1, complex_32 = 4, complex_64 = 5 };
enum Attribute : int { fill_mode = 0, diagonal_type = 1 };
enum FillMode : int { lower = 0, upper = 1 };
enum DiagonalType : int { own_diagonal = 0, unit_diagonal = 1 };

struct Api {
  /// Throws DeviceError if a function is missing.
  explicit Api(const DynamicLibrary& library) {
    library.bind(property, "cusparseGetProperty");
    library.bind(create, "cusparseCreate");
    library.bind(set_stream, "cusparseSetStream");
    library.bind(describe_matrix, "cusparseCreateCsr");
    library.bind(describe_vector, "cusparseCreateDnVec");
    library.bind(destroy_matrix, "cusparseDestroySpMat");
    library.bind(destroy_vector, "cusparseDestroyDnVec");
    library.bind(set_attribute, "cusparseSpMatSetAttribute");
    library.bind(create_analysis, "cusparseSpSV_createDescr");
    library.bind(destroy_analysis, "cusparseSpSV_destroyDescr");
    library.bind(measure, "cusparseSpSV_bufferSize");
    library.bind(analyse, "cusparseSpSV_analysis");
    library.bind(solve, "cusparseSpSV_solve");
  }

  template <class... Last>
  using Step = Status (*)(Handle handle, int operation, const void* alpha, Descriptor a,
                          Descriptor b, Descriptor x, int type, int algorithm, Descriptor analysis,
                          Last... last);

  Status (*property)(int which, int* value) = nullptr;
  Status (*create)(Handle* handle) = nullptr;
  Status (*set_stream)(Handle handle, StreamHandle stream) = nullptr;
  Status (*describe_matrix)(Descriptor* result, std::int64_t rows, std::int64_t columns,
                            std::int64_t entries, void* starts, void* indices, void* values,
                            int starts_type, int indices_type, int base, int type) = nullptr;
  Status (*describe_vector)(Descriptor* result, std::int64_t size, void* values,
                            int type) = nullptr;
  Status (*destroy_matrix)(Descriptor matrix) = nullptr;
  Status (*destroy_vector)(Descriptor vector) = nullptr;
  Status (*set_attribute)(Descriptor matrix, int which, void* value, std::size_t bytes) = nullptr;
  Status (*create_analysis)(Descriptor* result) = nullptr;
  Status (*destroy_analysis)(Descriptor analysis) = nullptr;
  Step<std::size_t*> measure = nullptr;  ///< Gives the bytes of the work area.
  Step<void*> analyse = nullptr;         ///< Takes the work area, which must outlast the solve.
  Step<> solve = nullptr;
};

}  // namespace trine::detail::cuda::cusparse
