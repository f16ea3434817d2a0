// A graph is a chain with a node for each command, and has its addresses built in. A loop's arrays
// come from the allocator's cache and so take turns among a few addresses, each set of which gets a
// graph. Past that, the graph unused for longest has just the nodes changed whose arrays moved.
#include "cuda/graphs.hpp"

#include <algorithm>
#include <list>
#include <utility>
#include <vector>

#include "backend/settings.hpp"
#include "cuda/module.hpp"
#include "gpu/dispatch_command.hpp"

namespace trine::detail::cuda {

namespace {

constexpr std::size_t max_graphs = 8;
constexpr const char* building_graph = "building a graph";

// Destroying these needs the context to be current.
struct DestroyGraph {
  void operator()(GraphHandle graph) const { api().graph_destroy(graph); }
  void operator()(ExecutableHandle executable) const { api().executable_destroy(executable); }
  void operator()(StreamHandle stream) const { api().stream_destroy(stream); }
};
template <class Handle>
using OwnedHandle = std::unique_ptr<std::remove_pointer_t<Handle>, DestroyGraph>;

class GraphReplay final : public Replay {
 public:
  GraphReplay(const Context& context, Driver& driver, Commands commands)
      : context_(context), driver_(driver), commands_(std::move(commands)) {
    for (const std::unique_ptr<Command>& command : commands_) {
      const auto* dispatch = dynamic_cast<const gpu::DispatchCommand*>(command.get());
      uses_status_ |=
          dispatch != nullptr && static_cast<const Module&>(dispatch->pipeline()).uses_status();
      launches_ += dispatch != nullptr ? 1 : static_cast<VendorCommand&>(*command).launches();
    }
  }
  GraphReplay(const GraphReplay&) = delete;
  GraphReplay& operator=(const GraphReplay&) = delete;
  ~GraphReplay() override {
    const Context::Current current(context_);
    graphs_.clear();
    side_stream_.reset();
  }

  void run(std::span<const Place> places) override {
    // A graph would save a lone launch nothing, and has to be changed when its arrays move.
    if (commands_.size() == 1) return commands_[0]->run(places);
    addresses_.resize(places.size());
    std::ranges::transform(places, addresses_.begin(), [](const Place& place) {
      return place.storage != nullptr
                 ? static_cast<std::byte*>(place.storage->handle()) + place.offset
                 : nullptr;
    });
    const Context::Current current(context_);
    bring_graph_to_front(places);
    driver_.launch_graph(graphs_.front().executable.get(), uses_status_);
    count(counters.launches, launches_);
  }

 private:
  struct BoundGraph {
    OwnedHandle<GraphHandle> source;  // Its nodes name those of the executable.
    OwnedHandle<ExecutableHandle> executable;
    std::vector<NodeHandle> nodes;
    std::vector<std::byte*> addresses;
  };

  void bring_graph_to_front(std::span<const Place> places) {
    const auto found = std::ranges::find(graphs_, addresses_, &BoundGraph::addresses);
    if (found != graphs_.end()) return graphs_.splice(graphs_.begin(), graphs_, found);
    if (graphs_.size() == max_graphs) {
      // It is out of the list meanwhile, as a failure leaves it half changed.
      std::list<BoundGraph> oldest;
      oldest.splice(oldest.begin(), graphs_, std::prev(graphs_.end()));
      if (try_update(oldest.front(), places)) return graphs_.splice(graphs_.begin(), oldest);
    }
    graphs_.push_front(build(places));
  }

  BoundGraph build(std::span<const Place> places) {
    BoundGraph graph;
    GraphHandle source = nullptr;
    check(api().graph_create(&source, 0), building_graph);
    graph.source.reset(source);
    for (const std::unique_ptr<Command>& command : commands_) {
      const std::size_t waits = graph.nodes.empty() ? 0 : 1;
      const NodeHandle* before = waits == 0 ? nullptr : &graph.nodes.back();
      NodeHandle node = nullptr;
      auto* dispatch = dynamic_cast<gpu::DispatchCommand*>(command.get());
      check(dispatch != nullptr ? api().add_kernel_node(&node, source, before, waits,
                                                        KernelCall(dispatch->bind(places)).get())
                                : api().add_child_node(&node, source, before, waits,
                                                       vendor_graph(*command, places).get()),
            building_graph);
      graph.nodes.push_back(node);
    }
    ExecutableHandle executable = nullptr;
    check(context_.with_room([&] { return api().graph_instantiate(&executable, source, 0); }),
          building_graph);
    graph.executable.reset(executable);
    graph.addresses = addresses_;
    return graph;
  }

  // Launches that are already queued keep the addresses that they had.
  bool try_update(BoundGraph& graph, std::span<const Place> places) {
    const auto has_moved = [&](std::uint32_t slot) {
      return graph.addresses[slot] != addresses_[slot];
    };
    for (std::size_t i = 0; i < commands_.size(); ++i) {
      if (std::ranges::none_of(commands_[i]->slots, has_moved)) continue;
      auto* dispatch = dynamic_cast<gpu::DispatchCommand*>(commands_[i].get());
      const Result result = dispatch != nullptr
                                ? api().set_kernel_node(graph.executable.get(), graph.nodes[i],
                                                        KernelCall(dispatch->bind(places)).get())
                                : api().set_child_node(graph.executable.get(), graph.nodes[i],
                                                       vendor_graph(*commands_[i], places).get());
      if (result != success) return false;
    }
    graph.addresses = addresses_;
    return true;
  }

  // Other threads go on using the device's own stream, so this captures one that nothing runs on.
  OwnedHandle<GraphHandle> vendor_graph(Command& command, std::span<const Place> places) {
    if (!side_stream_) {
      StreamHandle stream = nullptr;
      check(api().stream_create(&stream, stream_non_blocking), building_graph);
      side_stream_.reset(stream);
    }
    const std::lock_guard lock(stream_capture_mutex());
    check(api().begin_capture(side_stream_.get(), capture_relaxed), building_graph);
    GraphHandle captured = nullptr;
    try {
      static_cast<VendorCommand&>(command).enqueue(places, side_stream_.get());
    } catch (...) {
      if (api().end_capture(side_stream_.get(), &captured) == success) DestroyGraph()(captured);
      throw;
    }
    check(api().end_capture(side_stream_.get(), &captured), building_graph);
    return OwnedHandle<GraphHandle>(captured);
  }

  Context context_;
  Driver& driver_;
  Commands commands_;
  bool uses_status_ = false;
  std::int64_t launches_ = 0;
  std::vector<std::byte*> addresses_;  // Of this call's places.
  std::list<BoundGraph> graphs_;       // The most recently used first.
  OwnedHandle<StreamHandle> side_stream_;
};

}  // namespace

void VendorCommand::run(std::span<const Place> places) {
  const Context::Current current(context_);
  enqueue(places, context_.stream());
  count(counters.launches, launches_);
}

std::mutex& stream_capture_mutex() {
  static auto* const mutex = new std::mutex;  // Tensors may outlive any static object.
  return *mutex;
}

std::unique_ptr<Replay> make_graph_replay(const Context& context, Driver& driver,
                                          Commands commands) {
  return std::make_unique<GraphReplay>(context, driver, std::move(commands));
}

}  // namespace trine::detail::cuda
