// A graph as src/races/graph.ts writes it, compiled by oneDNN's Graph API under its fusion policy.
#pragma once

#include <oneapi/dnnl/dnnl_graph.hpp>

#include "description.h"

class GraphProblem {
 public:
  // Each input repeats the bytes of the file that has its id as its name.
  GraphProblem(dnnl::stream& stream, Words& description);

  std::string Implementation() const { return std::to_string(steps_.size()) + " partitions"; }

  void Enqueue();

 private:
  struct Step {
    dnnl::graph::compiled_partition compiled;
    std::vector<dnnl::graph::tensor> inputs, outputs;
  };

  dnnl::graph::tensor TensorOf(const dnnl::graph::logical_tensor& described);

  dnnl::stream& stream_;
  std::vector<Step> steps_;
  std::map<size_t, dnnl::graph::tensor> tensors_;
  std::map<size_t, std::string> patterns_;
};
