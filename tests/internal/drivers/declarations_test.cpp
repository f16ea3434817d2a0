// trine's own declarations of NVIDIA's functions, constants and structures, against NVIDIA's
// headers and libraries. None of this needs a GPU.
#include <gtest/gtest.h>

#if !__has_include(<cuda.h>) || !__has_include(<cusolverDn.h>)

TEST(Declarations, MatchTheToolkit) { GTEST_SKIP() << "it was built without the CUDA headers"; }

#else

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cufft.h>
#include <cusolverDn.h>
#include <cusparse.h>
#include <nvrtc.h>
#if __has_include(<cudnn_graph.h>)
#include <cudnn_graph.h>
#endif
#if __has_include(<nccl.h>)
#include <nccl.h>
#endif

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <type_traits>

#include "cuda/cublaslt_api.hpp"
#include "cuda/cudnn_api.hpp"
#include "cuda/cufft_api.hpp"
#include "cuda/cusolver_api.hpp"
#include "cuda/cusparse_api.hpp"
#include "cuda/nccl_api.hpp"
#include "cuda/nvrtc_api.hpp"
#include "cuda/toolkit.hpp"

namespace trine::detail::cuda {
namespace {

template <class T>
constexpr bool is_opaque = !requires { sizeof(T); };

// Whether the two are passed alike, and point to what is laid out alike.
template <class Ours, class Theirs>
constexpr bool agree() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using Our = std::remove_cv_t<std::remove_pointer_t<Ours> >;
    using Their = std::remove_cv_t<std::remove_pointer_t<Theirs> >;
    if constexpr (std::is_void_v<Our> || is_opaque<Our>) {
      return !std::is_pointer_v<Their> && !std::is_same_v<Their, int> &&
             !std::is_same_v<Their, std::size_t>;
    } else {
      return agree<Our, Their>();
    }
  } else if constexpr (std::is_same_v<Ours, DevicePointer>) {
    return std::is_same_v<Theirs, CUdeviceptr>;
  } else {
    return sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs> &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

template <class Our, class... Ours, class Their, class... Theirs>
constexpr bool signatures_agree(Our (* /*ours*/)(Ours...), Their (* /*theirs*/)(Theirs...)) {
  if constexpr (sizeof...(Ours) == sizeof...(Theirs)) {
    return agree<Our, Their>() && (agree<Ours, Theirs>() && ...);
  } else {
    return false;
  }
}

static_assert(agree<void*, const float*>() && agree<std::size_t*, std::uint64_t*>());
static_assert(!agree<int, std::int64_t>() && !agree<int*, std::size_t*>() && !agree<void*, int*>());

class Declarations : public testing::Test {
 protected:
  // Skips the test if the library is not installed.
  void open(const std::string& file_name, std::vector<std::string> names = {}) {
    names.insert(names.begin(), file_name);
    try {
      library_.emplace(file_name, toolkit_paths(names));
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
  }
  const DynamicLibrary& library() const { return library_.value(); }

  template <class Theirs, class Ours>
  void expect_function(Ours* const& ours, const char* name) {
    EXPECT_TRUE(signatures_agree(ours, static_cast<Theirs*>(nullptr))) << name;
    EXPECT_NE(ours, nullptr) << name;
    EXPECT_EQ(reinterpret_cast<void*>(ours), library().find(name)) << name;
    checked_.insert(static_cast<const void*>(&ours));
  }

  template <class Table>
  void expect_all_checked(const Table& /*table*/) {
    EXPECT_EQ(checked_.size(), sizeof(Table) / sizeof(void*)) << "a function has no line here";
    checked_.clear();
  }

 private:
  std::optional<DynamicLibrary> library_;
  std::set<const void*> checked_;
};

// The headers' macros give a name its version.
#define TRINE_QUOTED(name) #name
#define TRINE_FUNCTION(member, name) \
  expect_function<decltype(name)>(table.member, TRINE_QUOTED(name))
#define TRINE_VALUE(ours, theirs) static_assert(static_cast<int>(ours) == static_cast<int>(theirs))
#define TRINE_FIELD(Ours, our, Theirs, their) \
  static_assert(sizeof(Ours) == sizeof(Theirs) && offsetof(Ours, our) == offsetof(Theirs, their))

TEST_F(Declarations, MatchTheDriver) {
  TRINE_VALUE(out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
  TRINE_VALUE(stub_library, CUDA_ERROR_STUB_LIBRARY);
  TRINE_VALUE(device_unavailable, CUDA_ERROR_DEVICE_UNAVAILABLE);
  TRINE_VALUE(no_device, CUDA_ERROR_NO_DEVICE);
  TRINE_VALUE(driver_mismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
#if CUDA_VERSION >= 13000
  static_assert(std::ranges::equal(
      sticky_results,
      std::array{CUDA_ERROR_ECC_UNCORRECTABLE, CUDA_ERROR_NVLINK_UNCORRECTABLE,
                 CUDA_ERROR_CONTAINED, CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_ERROR_LAUNCH_TIMEOUT,
                 CUDA_ERROR_ASSERT, CUDA_ERROR_HARDWARE_STACK_ERROR, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                 CUDA_ERROR_MISALIGNED_ADDRESS, CUDA_ERROR_INVALID_ADDRESS_SPACE,
                 CUDA_ERROR_INVALID_PC, CUDA_ERROR_LAUNCH_FAILED, CUDA_ERROR_TENSOR_MEMORY_LEAK,
                 CUDA_ERROR_MPS_CLIENT_TERMINATED, CUDA_ERROR_EXTERNAL_DEVICE}));
#endif
  TRINE_VALUE(Attribute::max_threads_per_block, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  TRINE_VALUE(Attribute::max_grid_x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
  TRINE_VALUE(Attribute::max_grid_y, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y);
  TRINE_VALUE(Attribute::max_grid_z, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z);
  TRINE_VALUE(Attribute::max_shared_bytes_per_block,
              CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  TRINE_VALUE(Attribute::warp_size, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  TRINE_VALUE(Attribute::capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  TRINE_VALUE(Attribute::capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  TRINE_VALUE(not_ready, CUDA_ERROR_NOT_READY);
  TRINE_VALUE(stream_non_blocking, CU_STREAM_NON_BLOCKING);
  TRINE_VALUE(event_disable_timing, CU_EVENT_DISABLE_TIMING);
  TRINE_VALUE(capture_relaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
  TRINE_FIELD(KernelParameters, function, CUDA_KERNEL_NODE_PARAMS, func);
  TRINE_FIELD(KernelParameters, grid, CUDA_KERNEL_NODE_PARAMS, gridDimX);
  TRINE_FIELD(KernelParameters, block, CUDA_KERNEL_NODE_PARAMS, blockDimX);
  TRINE_FIELD(KernelParameters, shared_bytes, CUDA_KERNEL_NODE_PARAMS, sharedMemBytes);
  TRINE_FIELD(KernelParameters, parameters, CUDA_KERNEL_NODE_PARAMS, kernelParams);
  TRINE_FIELD(KernelParameters, extra, CUDA_KERNEL_NODE_PARAMS, extra);
  TRINE_FIELD(KernelParameters, kernel, CUDA_KERNEL_NODE_PARAMS, kern);
  TRINE_FIELD(KernelParameters, context, CUDA_KERNEL_NODE_PARAMS, ctx);

  open("libcuda.so.1", {"stubs/libcuda.so"});
  if (IsSkipped()) return;
  const auto table = Api::of(library());
  TRINE_FUNCTION(init, cuInit);
  TRINE_FUNCTION(driver_version, cuDriverGetVersion);
  TRINE_FUNCTION(error_name, cuGetErrorName);
  TRINE_FUNCTION(error_string, cuGetErrorString);
  TRINE_FUNCTION(device_count, cuDeviceGetCount);
  TRINE_FUNCTION(device_get, cuDeviceGet);
  TRINE_FUNCTION(device_name, cuDeviceGetName);
  TRINE_FUNCTION(device_attribute, cuDeviceGetAttribute);
#if CUDA_VERSION >= 13000
  TRINE_FUNCTION(device_uuid, cuDeviceGetUuid);
#else
  TRINE_FUNCTION(device_uuid, cuDeviceGetUuid_v2);
#endif
  TRINE_FUNCTION(device_memory, cuDeviceTotalMem);
  TRINE_FUNCTION(primary_context_retain, cuDevicePrimaryCtxRetain);
  TRINE_FUNCTION(context_push, cuCtxPushCurrent);
  TRINE_FUNCTION(context_pop, cuCtxPopCurrent);
  TRINE_FUNCTION(context_synchronize, cuCtxSynchronize);
  TRINE_FUNCTION(stream_wait_event, cuStreamWaitEvent);
  TRINE_FUNCTION(event_destroy, cuEventDestroy);
  TRINE_FUNCTION(stream_create, cuStreamCreate);
  TRINE_FUNCTION(stream_synchronize, cuStreamSynchronize);
  TRINE_FUNCTION(stream_query, cuStreamQuery);
  TRINE_FUNCTION(event_create, cuEventCreate);
  TRINE_FUNCTION(event_record, cuEventRecord);
  TRINE_FUNCTION(event_query, cuEventQuery);
  TRINE_FUNCTION(event_synchronize, cuEventSynchronize);
  TRINE_FUNCTION(allocate, cuMemAlloc);
  TRINE_FUNCTION(free, cuMemFree);
  TRINE_FUNCTION(allocate_pinned, cuMemHostAlloc);
  TRINE_FUNCTION(free_pinned, cuMemFreeHost);
  TRINE_FUNCTION(copy_to_device, cuMemcpyHtoDAsync);
  TRINE_FUNCTION(copy_to_host, cuMemcpyDtoHAsync);
  TRINE_FUNCTION(fill_words, cuMemsetD32Async);
  TRINE_FUNCTION(module_load, cuModuleLoadData);
  TRINE_FUNCTION(module_unload, cuModuleUnload);
  TRINE_FUNCTION(module_function, cuModuleGetFunction);
  TRINE_FUNCTION(launch, cuLaunchKernel);
  TRINE_FUNCTION(stream_destroy, cuStreamDestroy);
  TRINE_FUNCTION(begin_capture, cuStreamBeginCapture);
  TRINE_FUNCTION(end_capture, cuStreamEndCapture);
  TRINE_FUNCTION(graph_create, cuGraphCreate);
  TRINE_FUNCTION(graph_destroy, cuGraphDestroy);
  TRINE_FUNCTION(add_kernel_node, cuGraphAddKernelNode);
  TRINE_FUNCTION(add_child_node, cuGraphAddChildGraphNode);
  TRINE_FUNCTION(graph_instantiate, cuGraphInstantiateWithFlags);
  TRINE_FUNCTION(set_kernel_node, cuGraphExecKernelNodeSetParams);
  TRINE_FUNCTION(set_child_node, cuGraphExecChildGraphNodeSetParams);
  TRINE_FUNCTION(graph_launch, cuGraphLaunch);
  TRINE_FUNCTION(executable_destroy, cuGraphExecDestroy);
  expect_all_checked(table);
}

TEST_F(Declarations, MatchNvrtc) {
  TRINE_VALUE(NvrtcApi::builtins_failed, NVRTC_ERROR_BUILTIN_OPERATION_FAILURE);

  open(text_of("libnvrtc.so.", CUDA_VERSION / 1000));
  if (IsSkipped()) return;
  const auto table = NvrtcApi(library());
  TRINE_FUNCTION(version, nvrtcVersion);
  TRINE_FUNCTION(error_string, nvrtcGetErrorString);
  TRINE_FUNCTION(architecture_count, nvrtcGetNumSupportedArchs);
  TRINE_FUNCTION(architectures, nvrtcGetSupportedArchs);
  TRINE_FUNCTION(create, nvrtcCreateProgram);
  TRINE_FUNCTION(destroy, nvrtcDestroyProgram);
  TRINE_FUNCTION(compile, nvrtcCompileProgram);
  TRINE_FUNCTION(log_size, nvrtcGetProgramLogSize);
  TRINE_FUNCTION(log, nvrtcGetProgramLog);
  TRINE_FUNCTION(cubin_size, nvrtcGetCUBINSize);
  TRINE_FUNCTION(cubin, nvrtcGetCUBIN);
  TRINE_FUNCTION(ptx_size, nvrtcGetPTXSize);
  TRINE_FUNCTION(ptx, nvrtcGetPTX);
  expect_all_checked(table);
}

TEST_F(Declarations, MatchNccl) {
#if __has_include(<nccl.h>)
  TRINE_VALUE(nccl::Type::uint8, ncclUint8);
  TRINE_VALUE(nccl::Type::int32, ncclInt32);
  TRINE_VALUE(nccl::Type::uint32, ncclUint32);
  TRINE_VALUE(nccl::Type::int64, ncclInt64);
  TRINE_VALUE(nccl::Type::uint64, ncclUint64);
  TRINE_VALUE(nccl::Type::float32, ncclFloat32);
  TRINE_VALUE(nccl::Type::float64, ncclFloat64);
  TRINE_VALUE(nccl::Operation::sum, ncclSum);
  TRINE_VALUE(nccl::Operation::prod, ncclProd);
  TRINE_VALUE(nccl::Operation::max, ncclMax);
  TRINE_VALUE(nccl::Operation::min, ncclMin);

  open("libnccl.so.2");
  if (IsSkipped()) return;
  const auto table = nccl::Api(library());
  TRINE_FUNCTION(error_string, ncclGetErrorString);
  TRINE_FUNCTION(last_error, ncclGetLastError);
  TRINE_FUNCTION(async_error, ncclCommGetAsyncError);
  TRINE_FUNCTION(unique_id, ncclGetUniqueId);
  TRINE_FUNCTION(init_rank, ncclCommInitRank);
  TRINE_FUNCTION(all_reduce, ncclAllReduce);
  TRINE_FUNCTION(reduce_scatter, ncclReduceScatter);
  TRINE_FUNCTION(broadcast, ncclBroadcast);
  TRINE_FUNCTION(all_gather, ncclAllGather);
  TRINE_FUNCTION(send, ncclSend);
  TRINE_FUNCTION(receive, ncclRecv);
  TRINE_FUNCTION(group_start, ncclGroupStart);
  TRINE_FUNCTION(group_end, ncclGroupEnd);
  expect_all_checked(table);
#else
  GTEST_SKIP() << "it was built without NCCL's header";
#endif
}

TEST_F(Declarations, MatchCublasLt) {
  TRINE_VALUE(lt::allocation_failed, CUBLAS_STATUS_ALLOC_FAILED);
  TRINE_VALUE(lt::r32f, CUDA_R_32F);
  TRINE_VALUE(lt::r64f, CUDA_R_64F);
  TRINE_VALUE(lt::r16f, CUDA_R_16F);
  TRINE_VALUE(lt::r8i, CUDA_R_8I);
  TRINE_VALUE(lt::c32f, CUDA_C_32F);
  TRINE_VALUE(lt::c64f, CUDA_C_64F);
  TRINE_VALUE(lt::r32i, CUDA_R_32I);
  TRINE_VALUE(lt::r16bf, CUDA_R_16BF);
  TRINE_VALUE(lt::r8e4m3, CUDA_R_8F_E4M3);
  TRINE_VALUE(lt::r8e5m2, CUDA_R_8F_E5M2);
  TRINE_VALUE(lt::compute_32f, CUBLAS_COMPUTE_32F);
  TRINE_VALUE(lt::compute_64f, CUBLAS_COMPUTE_64F);
  TRINE_VALUE(lt::compute_32i, CUBLAS_COMPUTE_32I);
  TRINE_VALUE(lt::compute_tf32, CUBLAS_COMPUTE_32F_FAST_TF32);
  TRINE_VALUE(lt::transpose_a, CUBLASLT_MATMUL_DESC_TRANSA);
  TRINE_VALUE(lt::transpose_b, CUBLASLT_MATMUL_DESC_TRANSB);
  TRINE_VALUE(lt::epilogue, CUBLASLT_MATMUL_DESC_EPILOGUE);
  TRINE_VALUE(lt::bias_pointer, CUBLASLT_MATMUL_DESC_BIAS_POINTER);
  TRINE_VALUE(lt::scale_pointer, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER);
  TRINE_VALUE(lt::batch_count, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
  TRINE_VALUE(lt::batch_stride, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
  TRINE_VALUE(lt::max_workspace_bytes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
  TRINE_VALUE(lt::reduction_schemes, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK);
  TRINE_VALUE(lt::alignments[0], CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES);
  TRINE_VALUE(lt::alignments[1], CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES);
  TRINE_VALUE(lt::alignments[2], CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES);
  TRINE_VALUE(lt::alignments[3], CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES);
  TRINE_VALUE(lt::plain_epilogue, CUBLASLT_EPILOGUE_DEFAULT);
  TRINE_VALUE(lt::relu_epilogue, CUBLASLT_EPILOGUE_RELU);
  TRINE_VALUE(lt::bias_epilogue, CUBLASLT_EPILOGUE_BIAS);
  TRINE_VALUE(lt::gelu_tanh_epilogue, CUBLASLT_EPILOGUE_GELU);
  TRINE_VALUE(lt::bias_epilogue | lt::relu_epilogue, CUBLASLT_EPILOGUE_RELU_BIAS);
  TRINE_VALUE(lt::bias_epilogue | lt::gelu_tanh_epilogue, CUBLASLT_EPILOGUE_GELU_BIAS);
  TRINE_VALUE(lt::reduce_in_compute_type, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  TRINE_FIELD(lt::Heuristic, algorithm, cublasLtMatmulHeuristicResult_t, algo);
  TRINE_FIELD(lt::Heuristic, workspace_bytes, cublasLtMatmulHeuristicResult_t, workspaceSize);
  TRINE_FIELD(lt::Heuristic, state, cublasLtMatmulHeuristicResult_t, state);
  TRINE_FIELD(lt::Heuristic, waves, cublasLtMatmulHeuristicResult_t, wavesCount);

  open(text_of("libcublasLt.so.", CUDA_VERSION / 1000));
  if (IsSkipped()) return;
  const auto table = lt::Api(library());
  TRINE_FUNCTION(create, cublasLtCreate);
  TRINE_FUNCTION(status_string, cublasLtGetStatusString);
  TRINE_FUNCTION(create_operation, cublasLtMatmulDescCreate);
  TRINE_FUNCTION(set_operation, cublasLtMatmulDescSetAttribute);
  TRINE_FUNCTION(destroy_operation, cublasLtMatmulDescDestroy);
  TRINE_FUNCTION(create_layout, cublasLtMatrixLayoutCreate);
  TRINE_FUNCTION(set_layout, cublasLtMatrixLayoutSetAttribute);
  TRINE_FUNCTION(destroy_layout, cublasLtMatrixLayoutDestroy);
  TRINE_FUNCTION(create_preference, cublasLtMatmulPreferenceCreate);
  TRINE_FUNCTION(set_preference, cublasLtMatmulPreferenceSetAttribute);
  TRINE_FUNCTION(destroy_preference, cublasLtMatmulPreferenceDestroy);
  TRINE_FUNCTION(heuristic, cublasLtMatmulAlgoGetHeuristic);
  TRINE_FUNCTION(matmul, cublasLtMatmul);
  expect_all_checked(table);
}

TEST_F(Declarations, MatchCufft) {
  TRINE_VALUE(cufft::allocation_failed, CUFFT_ALLOC_FAILED);
  TRINE_VALUE(cufft::forward, CUFFT_FORWARD);
  TRINE_VALUE(cufft::inverse, CUFFT_INVERSE);
  TRINE_VALUE(cufft::complex_to_complex, CUFFT_C2C);
  TRINE_VALUE(cufft::real_to_complex, CUFFT_R2C);
  TRINE_VALUE(cufft::complex_to_real, CUFFT_C2R);
  TRINE_VALUE(cufft::complex_to_complex + cufft::doubled, CUFFT_Z2Z);
  TRINE_VALUE(cufft::real_to_complex + cufft::doubled, CUFFT_D2Z);
  TRINE_VALUE(cufft::complex_to_real + cufft::doubled, CUFFT_Z2D);
  TRINE_VALUE(CUDA_VERSION / 1000 - 1, CUFFT_VER_MAJOR);

  open(text_of("libcufft.so.", CUFFT_VER_MAJOR));
  if (IsSkipped()) return;
  const auto table = cufft::Api(library());
  TRINE_FUNCTION(create, cufftCreate);
  TRINE_FUNCTION(destroy, cufftDestroy);
  TRINE_FUNCTION(set_auto_allocation, cufftSetAutoAllocation);
  TRINE_FUNCTION(make_plan, cufftMakePlanMany64);
  TRINE_FUNCTION(set_stream, cufftSetStream);
  TRINE_FUNCTION(set_work_area, cufftSetWorkArea);
  TRINE_FUNCTION(run_complex[0], cufftExecC2C);
  TRINE_FUNCTION(run_complex[1], cufftExecZ2Z);
  TRINE_FUNCTION(run_from_real[0], cufftExecR2C);
  TRINE_FUNCTION(run_from_real[1], cufftExecD2Z);
  TRINE_FUNCTION(run_to_real[0], cufftExecC2R);
  TRINE_FUNCTION(run_to_real[1], cufftExecZ2D);
  expect_all_checked(table);
}

TEST_F(Declarations, MatchCusparse) {
  TRINE_VALUE(cusparse::allocation_failed, CUSPARSE_STATUS_ALLOC_FAILED);
  TRINE_VALUE(cusparse::minor_version, MINOR_VERSION);
  TRINE_VALUE(cusparse::untransposed, CUSPARSE_OPERATION_NON_TRANSPOSE);
  TRINE_VALUE(cusparse::zero_based, CUSPARSE_INDEX_BASE_ZERO);
  TRINE_VALUE(cusparse::index_of_32_bits, CUSPARSE_INDEX_32I);
  TRINE_VALUE(cusparse::default_algorithm, CUSPARSE_SPSV_ALG_DEFAULT);
  TRINE_VALUE(cusparse::fill_mode, CUSPARSE_SPMAT_FILL_MODE);
  TRINE_VALUE(cusparse::diagonal_type, CUSPARSE_SPMAT_DIAG_TYPE);
  TRINE_VALUE(cusparse::lower, CUSPARSE_FILL_MODE_LOWER);
  TRINE_VALUE(cusparse::upper, CUSPARSE_FILL_MODE_UPPER);
  TRINE_VALUE(cusparse::own_diagonal, CUSPARSE_DIAG_TYPE_NON_UNIT);
  TRINE_VALUE(cusparse::unit_diagonal, CUSPARSE_DIAG_TYPE_UNIT);
  TRINE_VALUE(cusparse::real_32, CUDA_R_32F);
  TRINE_VALUE(cusparse::real_64, CUDA_R_64F);
  TRINE_VALUE(cusparse::complex_32, CUDA_C_32F);
  TRINE_VALUE(cusparse::complex_64, CUDA_C_64F);
  TRINE_VALUE(CUSPARSE_VER_MINOR >= cusparse::first_of_toolkit_13, CUDA_VERSION >= 13000);
  EXPECT_EQ(cusparse::file_name, text_of("libcusparse.so.", CUSPARSE_VER_MAJOR));

  open(cusparse::file_name);
  if (IsSkipped()) return;
  const auto table = cusparse::Api(library());
  TRINE_FUNCTION(property, cusparseGetProperty);
  TRINE_FUNCTION(create, cusparseCreate);
  TRINE_FUNCTION(set_stream, cusparseSetStream);
  TRINE_FUNCTION(describe_matrix, cusparseCreateCsr);
  TRINE_FUNCTION(describe_vector, cusparseCreateDnVec);
  TRINE_FUNCTION(destroy_matrix, cusparseDestroySpMat);
  TRINE_FUNCTION(destroy_vector, cusparseDestroyDnVec);
  TRINE_FUNCTION(set_attribute, cusparseSpMatSetAttribute);
  TRINE_FUNCTION(create_analysis, cusparseSpSV_createDescr);
  TRINE_FUNCTION(destroy_analysis, cusparseSpSV_destroyDescr);
  TRINE_FUNCTION(measure, cusparseSpSV_bufferSize);
  TRINE_FUNCTION(analyse, cusparseSpSV_analysis);
  TRINE_FUNCTION(solve, cusparseSpSV_solve);
  expect_all_checked(table);
}

#define TRINE_SOLVER_FUNCTION(member, name) \
  TRINE_FUNCTION(member, name);             \
  TRINE_FUNCTION(member##_size, name##_bufferSize)
#define TRINE_SOLVER_FUNCTIONS(letter, form_q, diagonalise)          \
  {                                                                  \
    const solver::Functions table(library(), library(), #letter[0]); \
    TRINE_SOLVER_FUNCTION(getrf, cusolverDn##letter##getrf);         \
    TRINE_SOLVER_FUNCTION(potrf, cusolverDn##letter##potrf);         \
    TRINE_SOLVER_FUNCTION(geqrf, cusolverDn##letter##geqrf);         \
    TRINE_SOLVER_FUNCTION(orgqr, cusolverDn##letter##form_q);        \
    TRINE_SOLVER_FUNCTION(syevd, cusolverDn##letter##diagonalise);   \
    TRINE_FUNCTION(trsm, cublas##letter##trsm);                      \
    expect_all_checked(table);                                       \
  }

// cuSOLVER brings cuBLAS with it.
TEST_F(Declarations, MatchCusolverAndCublas) {
  TRINE_VALUE(solver::allocation_failed, CUSOLVER_STATUS_ALLOC_FAILED);
  TRINE_VALUE(solver::invalid_value, CUSOLVER_STATUS_INVALID_VALUE);
  TRINE_VALUE(solver::not_supported, CUSOLVER_STATUS_NOT_SUPPORTED);
  TRINE_VALUE(solver::blas_allocation_failed, CUBLAS_STATUS_ALLOC_FAILED);
  TRINE_VALUE(solver::Triangle::lower, CUBLAS_FILL_MODE_LOWER);
  TRINE_VALUE(solver::Triangle::upper, CUBLAS_FILL_MODE_UPPER);
  TRINE_VALUE(solver::Side::left, CUBLAS_SIDE_LEFT);
  TRINE_VALUE(solver::Transposition::none, CUBLAS_OP_N);
  TRINE_VALUE(solver::Transposition::transpose, CUBLAS_OP_T);
  TRINE_VALUE(solver::Diagonal::own, CUBLAS_DIAG_NON_UNIT);
  TRINE_VALUE(solver::Diagonal::unit, CUBLAS_DIAG_UNIT);
  TRINE_VALUE(solver::Wanted::values, CUSOLVER_EIG_MODE_NOVECTOR);
  TRINE_VALUE(solver::Wanted::vectors, CUSOLVER_EIG_MODE_VECTOR);
  TRINE_VALUE(solver::ElementType::real_single, CUDA_R_32F);
  TRINE_VALUE(solver::ElementType::real_double, CUDA_R_64F);
  TRINE_VALUE(solver::ElementType::complex_single, CUDA_C_32F);
  TRINE_VALUE(solver::ElementType::complex_double, CUDA_C_64F);
  TRINE_VALUE(CUDA_VERSION / 1000 - 1, CUSOLVER_VER_MAJOR);

  open(text_of("libcusolver.so.", CUSOLVER_VER_MAJOR));
  if (IsSkipped()) return;
  TRINE_SOLVER_FUNCTIONS(S, orgqr, syevd);
  TRINE_SOLVER_FUNCTIONS(D, orgqr, syevd);
  TRINE_SOLVER_FUNCTIONS(C, ungqr, heevd);
  TRINE_SOLVER_FUNCTIONS(Z, ungqr, heevd);
  {
    const solver::HandleFunctions table(library(), library());
    TRINE_FUNCTION(create, cusolverDnCreate);
    TRINE_FUNCTION(set_stream, cusolverDnSetStream);
    TRINE_FUNCTION(create_blas, cublasCreate);
    TRINE_FUNCTION(set_blas_stream, cublasSetStream);
    expect_all_checked(table);
  }
  const solver::GenericFunctions table(library());
  TRINE_FUNCTION(create_parameters, cusolverDnCreateParams);
  TRINE_SOLVER_FUNCTION(gesvdp, cusolverDnXgesvdp);
#if CUSOLVER_VERSION >= 11701
  TRINE_SOLVER_FUNCTION(syev_batched, cusolverDnXsyevBatched);
  expect_all_checked(table);
#endif
}

#if __has_include(<cudnn_graph.h>)
#define TRINE_ATTRIBUTE(ours, name_, type_)        \
  TRINE_VALUE(dnn::ours.name, CUDNN_ATTR_##name_); \
  TRINE_VALUE(dnn::ours.type, CUDNN_TYPE_##type_)
#define TRINE_OPERATION(ours, kind_, part, weight, input, output)                        \
  TRINE_VALUE(dnn::ours.kind, CUDNN_BACKEND_OPERATION_CONVOLUTION_##kind_##_DESCRIPTOR); \
  TRINE_VALUE(dnn::ours.first, CUDNN_ATTR_OPERATION_CONVOLUTION_##part##_ALPHA);         \
  TRINE_VALUE(dnn::ours.first + 1, CUDNN_ATTR_OPERATION_CONVOLUTION_##part##_BETA);      \
  TRINE_VALUE(dnn::ours.first + 2, CUDNN_ATTR_OPERATION_CONVOLUTION_##part##_CONV_DESC); \
  TRINE_VALUE(dnn::ours.first + 3, CUDNN_ATTR_OPERATION_CONVOLUTION_##part##_##weight);  \
  TRINE_VALUE(dnn::ours.first + 4, CUDNN_ATTR_OPERATION_CONVOLUTION_##part##_##input);   \
  TRINE_VALUE(dnn::ours.first + 5, CUDNN_ATTR_OPERATION_CONVOLUTION_##part##_##output)

TEST_F(Declarations, MatchCudnn) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  TRINE_ATTRIBUTE(compute_type, CONVOLUTION_COMP_TYPE, DATA_TYPE);
  TRINE_ATTRIBUTE(convolution_mode, CONVOLUTION_CONV_MODE, CONVOLUTION_MODE);
  TRINE_ATTRIBUTE(dilations, CONVOLUTION_DILATIONS, INT64);
  TRINE_ATTRIBUTE(filter_strides, CONVOLUTION_FILTER_STRIDES, INT64);
  TRINE_ATTRIBUTE(post_paddings, CONVOLUTION_POST_PADDINGS, INT64);
  TRINE_ATTRIBUTE(pre_paddings, CONVOLUTION_PRE_PADDINGS, INT64);
  TRINE_ATTRIBUTE(spatial_axes, CONVOLUTION_SPATIAL_DIMS, INT64);
  TRINE_ATTRIBUTE(heuristics_mode, ENGINEHEUR_MODE, HEUR_MODE);
  TRINE_ATTRIBUTE(heuristics_graph, ENGINEHEUR_OPERATION_GRAPH, BACKEND_DESCRIPTOR);
  TRINE_ATTRIBUTE(heuristics_results, ENGINEHEUR_RESULTS, BACKEND_DESCRIPTOR);
  TRINE_ATTRIBUTE(configuration_engine, ENGINECFG_ENGINE, BACKEND_DESCRIPTOR);
  TRINE_ATTRIBUTE(plan_handle, EXECUTION_PLAN_HANDLE, HANDLE);
  TRINE_ATTRIBUTE(plan_configuration, EXECUTION_PLAN_ENGINE_CONFIG, BACKEND_DESCRIPTOR);
  TRINE_ATTRIBUTE(plan_workspace_bytes, EXECUTION_PLAN_WORKSPACE_SIZE, INT64);
  TRINE_ATTRIBUTE(graph_handle, OPERATIONGRAPH_HANDLE, HANDLE);
  TRINE_ATTRIBUTE(graph_operations, OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR);
  TRINE_ATTRIBUTE(tensor_alignment, TENSOR_BYTE_ALIGNMENT, INT64);
  TRINE_ATTRIBUTE(tensor_data_type, TENSOR_DATA_TYPE, DATA_TYPE);
  TRINE_ATTRIBUTE(tensor_extents, TENSOR_DIMENSIONS, INT64);
  TRINE_ATTRIBUTE(tensor_strides, TENSOR_STRIDES, INT64);
  TRINE_ATTRIBUTE(tensor_id, TENSOR_UNIQUE_ID, INT64);
  TRINE_ATTRIBUTE(pack_ids, VARIANT_PACK_UNIQUE_IDS, INT64);
  TRINE_ATTRIBUTE(pack_pointers, VARIANT_PACK_DATA_POINTERS, VOID_PTR);
  TRINE_ATTRIBUTE(pack_workspace, VARIANT_PACK_WORKSPACE, VOID_PTR);
  TRINE_ATTRIBUTE(engine_notes, ENGINE_NUMERICAL_NOTE, NUMERICAL_NOTE);
  TRINE_OPERATION(find_output, FORWARD, FORWARD, W, X, Y);
  TRINE_OPERATION(find_input, BACKWARD_DATA, BWD_DATA, W, DX, DY);
  TRINE_OPERATION(find_weight, BACKWARD_FILTER, BWD_FILTER, DW, X, DY);
  TRINE_VALUE(dnn::Kind::convolution, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
  TRINE_VALUE(dnn::Kind::engine, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  TRINE_VALUE(dnn::Kind::configuration, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
  TRINE_VALUE(dnn::Kind::heuristics, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  TRINE_VALUE(dnn::Kind::plan, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  TRINE_VALUE(dnn::Kind::graph, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  TRINE_VALUE(dnn::Kind::variant_pack, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  TRINE_VALUE(dnn::Kind::tensor, CUDNN_BACKEND_TENSOR_DESCRIPTOR);
  TRINE_VALUE(dnn::allocation_failed, CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED);
  TRINE_VALUE(dnn::ValueType::single, CUDNN_TYPE_FLOAT);
  TRINE_VALUE(dnn::ValueType::double_, CUDNN_TYPE_DOUBLE);
  TRINE_VALUE(dnn::f32, CUDNN_DATA_FLOAT);
  TRINE_VALUE(dnn::f64, CUDNN_DATA_DOUBLE);
  TRINE_VALUE(dnn::f16, CUDNN_DATA_HALF);
  TRINE_VALUE(dnn::bf16, CUDNN_DATA_BFLOAT16);
  TRINE_VALUE(dnn::cross_correlation, CUDNN_CROSS_CORRELATION);
  TRINE_VALUE(dnn::instant, CUDNN_HEUR_MODE_INSTANT);
  TRINE_VALUE(dnn::fallback, CUDNN_HEUR_MODE_FALLBACK);
  TRINE_VALUE(dnn::tensor_core, CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
  TRINE_VALUE(dnn::down_converts_inputs, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS);
  TRINE_VALUE(dnn::reduced_precision_reduction, CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION);
  TRINE_VALUE(dnn::nondeterministic, CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC);
#pragma GCC diagnostic pop

  open("libcudnn.so.9");
  if (IsSkipped()) return;
  const auto table = dnn::Api(library());
  TRINE_FUNCTION(toolkit_version, cudnnGetCudartVersion);
  TRINE_FUNCTION(create, cudnnCreate);
  TRINE_FUNCTION(set_stream, cudnnSetStream);
  TRINE_FUNCTION(status_string, cudnnGetErrorString);
  TRINE_FUNCTION(create_descriptor, cudnnBackendCreateDescriptor);
  TRINE_FUNCTION(destroy_descriptor, cudnnBackendDestroyDescriptor);
  TRINE_FUNCTION(set, cudnnBackendSetAttribute);
  TRINE_FUNCTION(get, cudnnBackendGetAttribute);
  TRINE_FUNCTION(finalize, cudnnBackendFinalize);
  TRINE_FUNCTION(execute, cudnnBackendExecute);
  expect_all_checked(table);
}
#endif

}  // namespace
}  // namespace trine::detail::cuda

#endif
