// Each of oneDNN's primitives, by the names that tsdnn gives its tensors and parameters.
#include "operations.h"

#include <cctype>

namespace {

// What the calls of both directions share.
struct Parts {
  const Description& problem;
  const std::string& name = problem.operation;
  const memory::dims lists[5] = {problem.List("strides"), problem.List("kernel"), problem.List("dilations"),
                                 problem.List("padding"), problem.List("paddingEnd")};
  const memory::dim *strides = lists[0].data(), *kernel = lists[1].data(), *dilations = lists[2].data(),
                    *before = lists[3].data(), *after = lists[4].data();
  const dnnl_alg_kind_t algorithm =
      problem.parameters.count("algorithm") ? ParseAlgorithm(problem.Word("algorithm")) : dnnl_alg_kind_undef;

  // A tensor, or else its gradient, which is described alike.
  const_dnnl_memory_desc_t operator()(std::string tensor) const {
    if (const auto found = problem.Tensor(tensor)) return found;
    tensor[0] = std::toupper(tensor[0]);
    return problem.Tensor("diff" + tensor);
  }

  dnnl_data_type_t AffineType() const {
    const auto affine = (*this)("scale") ? (*this)("scale") : (*this)("shift");
    dnnl_data_type_t type = dnnl_f32;
    if (affine) Check(dnnl_memory_desc_query(affine, dnnl_query_data_type, &type));
    return type;
  }

  std::vector<const_dnnl_memory_desc_t> Sources() const {
    std::vector<const_dnnl_memory_desc_t> sources;
    while (const auto source = problem.Tensor("src" + std::to_string(sources.size()))) sources.push_back(source);
    return sources;
  }
};

}  // namespace

dnnl::primitive_desc DescribeForward(const dnnl::engine& engine, const Description& problem) {
  const Maker make{engine.get(), IsBackward(problem) ? nullptr : problem.attributes.get()};
  const Parts parts{problem};
  const auto kind =
      IsBackward(problem) || problem.parameters.count("training") ? dnnl_forward_training : dnnl_forward_inference;
  const auto src = parts("src"), weights = parts("weights"), bias = parts("bias"), dst = parts("dst");

  if (parts.name == "convolution" || parts.name == "deconvolution") {
    const auto create = parts.name == "convolution" ? dnnl_convolution_forward_primitive_desc_create
                                                    : dnnl_deconvolution_forward_primitive_desc_create;
    return make(create, kind, parts.algorithm, src, weights, bias, dst, parts.strides, parts.dilations, parts.before,
                parts.after);
  }
  if (parts.name == "innerProduct")
    return make(dnnl_inner_product_forward_primitive_desc_create, kind, src, weights, bias, dst);
  if (parts.name == "rnn") return DescribeRecurrent(make, problem, kind);
  if (parts.name == "matmul") return make(dnnl_matmul_primitive_desc_create, src, weights, bias, dst);
  if (parts.name == "pooling") {
    return make(dnnl_pooling_forward_primitive_desc_create, kind, parts.algorithm, src, dst, parts.strides,
                parts.kernel, parts.dilations, parts.before, parts.after);
  }
  if (parts.name == "eltwise") {
    return make(dnnl_eltwise_forward_primitive_desc_create, kind, parts.algorithm, src, dst, problem.Real("alpha"),
                problem.Real("beta"));
  }
  if (parts.name == "softmax") {
    return make(dnnl_softmax_forward_primitive_desc_create, kind, parts.algorithm, src, dst, problem.Integer("axis"));
  }
  if (parts.name == "batchNorm") {
    return make(dnnl_batch_normalization_forward_primitive_desc_create, kind, src, dst, problem.Real("epsilon"),
                problem.Integer("flags"));
  }
  if (parts.name == "groupNorm") {
    return make(dnnl_group_normalization_forward_primitive_desc_create, kind, src, dst, problem.Integer("groups"),
                problem.Real("epsilon"), problem.Integer("flags"));
  }
  if (parts.name == "layerNorm") {
    return make(dnnl_layer_normalization_forward_primitive_desc_create_v2, kind, src, dst, parts("variance"),
                parts.AffineType(), problem.Real("epsilon"), problem.Integer("flags"));
  }
  if (parts.name == "lrn") {
    return make(dnnl_lrn_forward_primitive_desc_create, kind, parts.algorithm, src, dst, problem.Integer("localSize"),
                problem.Real("alpha"), problem.Real("beta"), problem.Real("k"));
  }
  if (parts.name == "prelu") return make(dnnl_prelu_forward_primitive_desc_create, kind, src, weights, dst);
  if (parts.name == "resampling") {
    return make(dnnl_resampling_forward_primitive_desc_create, kind, parts.algorithm, nullptr, src, dst);
  }
  if (parts.name == "shuffle") {
    return make(dnnl_shuffle_forward_primitive_desc_create, kind, src, dst, problem.Integer("axis"),
                problem.Integer("groupSize"));
  }
  if (parts.name == "binary") {
    return make(dnnl_binary_primitive_desc_create_v2, parts.algorithm, parts("src0"), parts("src1"), parts("src2"),
                dst);
  }
  if (parts.name == "reduction") {
    return make(dnnl_reduction_primitive_desc_create, parts.algorithm, src, dst, problem.Real("p"),
                problem.Real("epsilon"));
  }
  const auto sources = parts.Sources();
  if (parts.name == "concat") {
    return make(dnnl_concat_primitive_desc_create, dst, sources.size(), problem.Integer("axis"), sources.data());
  }
  if (parts.name == "sum") {
    return make(dnnl_sum_primitive_desc_create, dst, sources.size(), problem.Reals("factors").data(), sources.data());
  }
  if (parts.name != "reorder") throw std::invalid_argument("no operation " + parts.name);
  dnnl_primitive_desc_t made;
  Check(dnnl_reorder_primitive_desc_create(&made, src, make.engine, dst, make.engine, make.attributes));
  return Maker::Own(made);
}

dnnl::primitive_desc DescribeBackward(const dnnl::engine& engine, const Description& problem,
                                      const dnnl::primitive_desc& forward) {
  const Maker make{engine.get(), problem.attributes.get()};
  const Parts parts{problem};
  const auto hint = forward.get();
  const auto src = parts("src"), weights = parts("weights"), bias = parts("bias"), dst = parts("dst");
  const bool is_for_weights = problem.Word("backward") == "Weights";
  const auto kind = problem.Tensor("diffScale") || problem.Tensor("diffShift") ? dnnl_backward : dnnl_backward_data;

  if (parts.name == "convolution" || parts.name == "deconvolution") {
    const bool is_plain = parts.name == "convolution";
    if (is_for_weights) {
      return make(is_plain ? dnnl_convolution_backward_weights_primitive_desc_create
                           : dnnl_deconvolution_backward_weights_primitive_desc_create,
                  parts.algorithm, src, weights, bias, dst, parts.strides, parts.dilations, parts.before, parts.after,
                  hint);
    }
    return make(is_plain ? dnnl_convolution_backward_data_primitive_desc_create
                         : dnnl_deconvolution_backward_data_primitive_desc_create,
                parts.algorithm, src, weights, dst, parts.strides, parts.dilations, parts.before, parts.after, hint);
  }
  if (parts.name == "innerProduct") {
    return is_for_weights
               ? make(dnnl_inner_product_backward_weights_primitive_desc_create, src, weights, bias, dst, hint)
               : make(dnnl_inner_product_backward_data_primitive_desc_create, src, weights, dst, hint);
  }
  if (parts.name == "rnn") return DescribeRecurrentBackward(make, problem, hint);
  if (parts.name == "pooling") {
    return make(dnnl_pooling_backward_primitive_desc_create, parts.algorithm, src, dst, parts.strides, parts.kernel,
                parts.dilations, parts.before, parts.after, hint);
  }
  if (parts.name == "eltwise") {
    return make(dnnl_eltwise_backward_primitive_desc_create, parts.algorithm, src, dst, src, problem.Real("alpha"),
                problem.Real("beta"), hint);
  }
  if (parts.name == "softmax") {
    return make(dnnl_softmax_backward_primitive_desc_create, parts.algorithm, src, dst, dst, problem.Integer("axis"),
                hint);
  }
  if (parts.name == "batchNorm") {
    return make(dnnl_batch_normalization_backward_primitive_desc_create, kind, src, dst, src, problem.Real("epsilon"),
                problem.Integer("flags"), hint);
  }
  if (parts.name == "groupNorm") {
    return make(dnnl_group_normalization_backward_primitive_desc_create, kind, src, dst, src, problem.Integer("groups"),
                problem.Real("epsilon"), problem.Integer("flags"), hint);
  }
  if (parts.name == "layerNorm") {
    return make(dnnl_layer_normalization_backward_primitive_desc_create_v2, kind, src, dst, src, parts("variance"),
                parts.AffineType(), parts.AffineType(), problem.Real("epsilon"), problem.Integer("flags"), hint);
  }
  if (parts.name == "lrn") {
    return make(dnnl_lrn_backward_primitive_desc_create, parts.algorithm, src, dst, src, problem.Integer("localSize"),
                problem.Real("alpha"), problem.Real("beta"), problem.Real("k"), hint);
  }
  if (parts.name == "prelu")
    return make(dnnl_prelu_backward_primitive_desc_create, src, weights, src, weights, dst, hint);
  if (parts.name == "resampling") {
    return make(dnnl_resampling_backward_primitive_desc_create, parts.algorithm, nullptr, src, dst, hint);
  }
  if (parts.name != "shuffle") throw std::invalid_argument("no backward pass of " + parts.name);
  return make(dnnl_shuffle_backward_primitive_desc_create, src, dst, problem.Integer("axis"),
              problem.Integer("groupSize"), hint);
}
