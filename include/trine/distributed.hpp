// Several processes that work as one, over MPI and NCCL. See docs/distributed.md.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "trine/error.hpp"
#include "trine/export.hpp"
#include "trine/sparse/linear_operator.hpp"
#include "trine/tensor.hpp"

namespace trine::detail::ranks {
class Group;
struct GroupAccess;
}  // namespace trine::detail::ranks

namespace trine::distributed {

/// A job that cannot start, or a rank that has left, failed or not answered in time.
class TRINE_API CommunicationError : public Error {
 public:
  using Error::Error;
};

/// How the ranks' elements are combined.
enum class ReduceOp : std::uint8_t { sum, prod, min, max };

/// A group of processes, each with a rank from 0. Copies name the same group.
///
/// All of its ranks make the same calls in the same order, with tensors of one shape, dtype and
/// kind of device. If they do not, each throws ValueError, and the group stays usable. Any call may
/// throw CommunicationError, and throws CaptureError inside a captured function.
///
/// Derivatives are those of the sum of all ranks' results, so every rank must take them.
class TRINE_API Communicator {
 public:
  // There are no moves, so that no communicator is ever without its group.
  Communicator(const Communicator& other) = default;
  Communicator& operator=(const Communicator& other) & = default;
  ~Communicator() = default;

  /// This process's number in the group.
  int rank() const;
  /// The number of processes.
  int size() const;

  /// All ranks' x, combined elementwise, in x's dtype. Throws TypeError for min or max of complex
  /// numbers.
  [[nodiscard]] Tensor all_reduce(Tensor x, ReduceOp op = ReduceOp::sum) const;
  /// The root's x. That of the others gives only its shape, dtype and device.
  [[nodiscard]] Tensor broadcast(Tensor x, int root = 0) const;
  /// All ranks' x, joined along the axis in rank order. 0-d tensors make a vector.
  [[nodiscard]] Tensor all_gather(Tensor x, Axis axis = 0) const;
  /// This rank's part of all_reduce. Throws ValueError unless size() divides the axis.
  [[nodiscard]] Tensor reduce_scatter(Tensor x, ReduceOp op = ReduceOp::sum, Axis axis = 0) const;
  /// Splits x along one axis, gives part i to rank i, and joins what it gets along the other.
  /// Throws as reduce_scatter does.
  [[nodiscard]] Tensor all_to_all(Tensor x, Axis split_axis = 0, Axis concat_axis = 0) const;
  /// Returns once every rank has called it. It does not wait for devices.
  void barrier() const;

  // These concern only the ranks that they name, and wait for them. They throw ValueError for a
  // rank outside the group.

  /// Returns a 0-d zero. Add it to this rank's loss, and the backward pass gets x's gradient from
  /// the destination.
  Tensor send(Tensor x, int destination) const;
  /// What the source sends, which must have like's shape, dtype and kind of device. It is
  /// differentiated if `like` is, and the backward pass then sends its gradient to the source.
  [[nodiscard]] Tensor recv(Tensor like, int source) const;
  /// Both at once, as rings and halos need. Without a source the result is zeros. Unset, `like` is
  /// x. A rank that is both destination and source must call this too.
  [[nodiscard]] Tensor send_recv(Tensor x, std::optional<int> destination,
                                 std::optional<int> source, std::optional<Tensor> like = {}) const;

  // Smaller groups, which all the ranks make together.

  /// The ranks that give this colour, in order of key and then of rank. Throws ValueError if the
  /// colour is negative.
  Communicator split(int color, int key = 0) const;
  /// The ranks on this host.
  Communicator split_by_node() const;
  /// Lays the ranks out in row-major order, and gives for each axis the line through this rank, as
  /// for data, pipeline and tensor parallelism. One extent may be -1. Throws ValueError unless they
  /// multiply to size().
  std::vector<Communicator> split_grid(const Shape& shape) const;

 private:
  friend struct detail::ranks::GroupAccess;
  explicit Communicator(std::shared_ptr<detail::ranks::Group> group);

  std::shared_ptr<detail::ranks::Group> group_;
};

/// All the processes that mpirun or srun started, or without a launcher this one alone. The first
/// call waits for all of them. Throws CommunicationError if there is a launcher and no MPI for it.
TRINE_API Communicator world();

/// A CUDA device for this process, dealt in turn to the ranks on its host, or else best_device().
TRINE_API Device local_device();

/// The options of backward_and_average.
struct AveragingOptions {
  /// Gradients are sent as soon as this many bytes of them are complete.
  std::int64_t bucket_bytes = std::int64_t{16} << 20U;
};

/// backward(loss), after which each parameter's gradient is the mean of all ranks'. That includes
/// what earlier passes added. Gradients travel while the pass goes on, which works best if the
/// parameters are in the order of their use. Throws GradientError unless they are leaves.
TRINE_API void backward_and_average(const Communicator& group, const Tensor& loss,
                                    const std::vector<Tensor>& parameters,
                                    const AveragingOptions& options = {});

/// A square sparse matrix of which each rank has a run of rows, in rank order. It is an operator on
/// this rank's part of a vector, which the iterative solvers and eigensolvers take.
class TRINE_API PartitionedMatrix : public sparse::LinearOperator {
 public:
  /// `rows` are this rank's, with all the columns. Every rank must call it. Throws ValueError
  /// unless there are as many rows in all as columns.
  PartitionedMatrix(const Communicator& group, const sparse::Matrix& rows);

  /// Where this rank's rows begin in the whole.
  std::int64_t first_row() const { return first_row_; }
  /// The square of this rank's rows and the same columns, to make a preconditioner from.
  sparse::Matrix diagonal_block() const;

 private:
  std::int64_t first_row_ = 0;
};

/// An operator of functions that take and give this rank's part of a vector, marked so that the
/// solvers sum over all ranks.
TRINE_API sparse::LinearOperator partitioned_operator(const Communicator& group,
                                                      const sparse::LinearOperator& part);

}  // namespace trine::distributed
