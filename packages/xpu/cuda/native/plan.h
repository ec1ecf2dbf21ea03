// A plan, and the CUDA graphs that replay it.
#pragma once

#include <algorithm>
#include <list>

#include "call.h"

namespace tsdnn::cuda {

// A chain with a node for each launch that has groups.
class Graph {
 public:
  Graph(const std::vector<Launch>& launches, const RunArguments& run)
      : calls_(launches.size()), nodes_(launches.size()), graph_(Get("create a graph", Cu().cuGraphCreate, 0)) {
    CUgraphNode previous = nullptr;
    for (size_t index = 0; index < launches.size(); index++) {
      calls_[index].Bind(launches[index], run);
      if (calls_[index].IsEmpty()) continue;
      const bool waits = previous && !calls_[index].StartsEarly();
      calls_[index].Submit([&](const CUDA_KERNEL_NODE_PARAMS_v1& call) {
        return Cu().cuGraphAddKernelNode(&nodes_[index], graph_.get(), waits ? &previous : nullptr, waits, &call);
      });
      if (previous && !waits) {
        const CUgraphEdgeData edge{CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 0, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, {}};
        Check(Cu().cuGraphAddDependencies_v2(graph_.get(), &previous, &nodes_[index], &edge, 1), "link two launches");
      }
      previous = nodes_[index];
    }
    executable_.reset(Get("prepare a graph", Cu().cuGraphInstantiateWithFlags, graph_.get(), 0));
  }

  // Changes the nodes that differ in this run, which leaves runs in flight as they were.
  // Returns false if the run needs another set of nodes.
  bool Update(const std::vector<Launch>& launches, const RunArguments& run) {
    for (size_t index = 0; index < launches.size(); index++) {
      wanted_.Bind(launches[index], run);
      if (wanted_.IsEmpty() != calls_[index].IsEmpty()) return false;
      if (wanted_.IsEmpty() || wanted_ == calls_[index]) continue;
      wanted_.Submit([&](const CUDA_KERNEL_NODE_PARAMS_v1& call) {
        return Cu().cuGraphExecKernelNodeSetParams(executable_.get(), nodes_[index], &call);
      });
      std::swap(wanted_, calls_[index]);
    }
    return true;
  }

  void Start(CUstream stream) const { Check(Cu().cuGraphLaunch(executable_.get(), stream), "launch a graph"); }

 private:
  std::vector<Call> calls_;
  Call wanted_;
  std::vector<CUgraphNode> nodes_;
  // The nodes' names belong to it.
  Owned<CUgraph> graph_;
  Owned<CUgraphExec> executable_;
};

class CudaPlan : public Plan {
 public:
  explicit CudaPlan(PlanDescription description) : launches_(std::move(description.launches)) {}

  // Making a graph costs several runs, which a plan that runs only once would not earn back.
  void Start(CUstream stream, const RunArguments& run) {
    const bool suits_graph = launches_.size() >= kFewestNodes && launches_.size() <= kMostNodes;
    if (std::exchange(has_run_, true) && suits_graph) {
      GraphFor(stream, run).Start(stream);
    } else {
      StartEach(stream, run, [](bool) {});
    }
  }

  // Calls `after(was_empty)` after each launch.
  void StartEach(CUstream stream, const RunArguments& run, auto after) const {
    Call call;
    bool has_started = false;
    for (const Launch& launch : launches_) {
      call.Bind(launch, run);
      if (!call.IsEmpty()) call.Start(stream, std::exchange(has_started, true));
      after(call.IsEmpty());
    }
  }

 private:
  // Fewer launches start as fast by themselves. The driver keeps kilobytes for each node.
  static constexpr size_t kFewestNodes = 3;
  static constexpr size_t kMostNodes = 1 << 16;
  // Enough for the queues of an out-of-order stream, twice over.
  static constexpr size_t kMostGraphs = 8;

  // Runs of one graph wait for each other, so each stream has its own.
  Graph& GraphFor(CUstream stream, const RunArguments& run) {
    const auto found = std::ranges::find(graphs_, stream, &std::pair<CUstream, Graph>::first);
    if (found != graphs_.end()) {
      graphs_.splice(graphs_.begin(), graphs_, found);
      if (found->second.Update(launches_, run)) return found->second;
      graphs_.pop_front();
    }
    if (graphs_.size() == kMostGraphs) graphs_.pop_back();
    return graphs_.emplace_front(stream, Graph(launches_, run)).second;
  }

  const std::vector<Launch> launches_;
  bool has_run_ = false;
  // The most recently used first.
  std::list<std::pair<CUstream, Graph>> graphs_;
};

}  // namespace tsdnn::cuda
