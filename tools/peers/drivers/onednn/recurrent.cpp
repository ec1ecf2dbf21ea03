// oneDNN's recurrent primitives, which differ in the tensors that they take.
#include <array>
#include <cctype>
#include <tuple>

#include "operations.h"

namespace {

template <size_t kCount>
using Names = std::array<const char*, kCount>;

constexpr Names<7> kPlain = {"srcLayer", "srcIter", "weightsLayer", "weightsIter", "bias", "dstLayer", "dstIter"};
constexpr Names<8> kAttending = {"srcLayer",    "srcIter", "attention", "weightsLayer",
                                 "weightsIter", "bias",    "dstLayer",  "dstIter"};
constexpr Names<11> kLstm = {"srcLayer",    "srcIter",         "srcIterC",          "weightsLayer",
                             "weightsIter", "weightsPeephole", "weightsProjection", "bias",
                             "dstLayer",    "dstIter",         "dstIterC"};

template <size_t kCount>
auto TensorsOf(const Description& problem, const Names<kCount>& names, const std::string& prefix = "") {
  std::array<const_dnnl_memory_desc_t, kCount> tensors;
  for (size_t index = 0; index < kCount; index++) {
    std::string name = names[index];
    if (!prefix.empty()) name[0] = std::toupper(name[0]);
    tensors[index] = problem.Tensor(prefix + name);
  }
  return tensors;
}

// Calls `describe` with the algorithm's two functions, its tensors' names, and what goes before and after them.
template <typename Describe>
dnnl::primitive_desc Dispatch(const Description& problem, Describe describe) {
  const auto& cell = problem.Word("cell");
  const auto direction = Parse<dnnl_rnn_direction_t, dnnl_rnn_direction2str, 8>(problem.Word("direction"));
  const unsigned flags = problem.parameters.count("diffWeightsOverwrite") ? dnnl_rnn_flags_diff_weights_overwrite : 0;
  const auto gated = [&](auto forward, auto backward, auto names) {
    return describe(forward, backward, names, std::tuple(direction), std::tuple(flags));
  };
  if (cell == "vanilla_lstm") {
    return gated(dnnl_lstm_forward_primitive_desc_create, dnnl_lstm_backward_primitive_desc_create, kLstm);
  }
  if (cell == "vanilla_gru") {
    return gated(dnnl_gru_forward_primitive_desc_create, dnnl_gru_backward_primitive_desc_create, kPlain);
  }
  if (cell == "lbr_gru") {
    return gated(dnnl_lbr_gru_forward_primitive_desc_create, dnnl_lbr_gru_backward_primitive_desc_create, kPlain);
  }
  if (cell == "vanilla_augru") {
    return gated(dnnl_augru_forward_primitive_desc_create, dnnl_augru_backward_primitive_desc_create, kAttending);
  }
  if (cell == "lbr_augru") {
    return gated(dnnl_lbr_augru_forward_primitive_desc_create, dnnl_lbr_augru_backward_primitive_desc_create,
                 kAttending);
  }
  return describe(dnnl_vanilla_rnn_forward_primitive_desc_create, dnnl_vanilla_rnn_backward_primitive_desc_create,
                  kPlain, std::tuple(ParseAlgorithm(problem.Word("activation")), direction),
                  std::tuple(flags, 0.0f, 0.0f));
}

}  // namespace

dnnl::primitive_desc DescribeRecurrent(const Maker& make, const Description& problem, dnnl_prop_kind_t kind) {
  return Dispatch(problem, [&](auto create, auto, auto names, auto before, auto after) {
    std::get<0>(after) = dnnl_rnn_flags_undef;
    return std::apply(make, std::tuple_cat(std::tuple(create, kind), before, TensorsOf(problem, names), after));
  });
}

dnnl::primitive_desc DescribeRecurrentBackward(const Maker& make, const Description& problem,
                                               const_dnnl_primitive_desc_t hint) {
  return Dispatch(problem, [&](auto, auto create, auto names, auto before, auto after) {
    const auto tensors = std::tuple_cat(TensorsOf(problem, names), TensorsOf(problem, names, "diff"));
    return std::apply(make,
                      std::tuple_cat(std::tuple(create, dnnl_backward), before, tensors, after, std::tuple(hint)));
  });
}
