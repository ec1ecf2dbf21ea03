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

dnnl::primitive_desc DescribeForward(const dnnl::engine& engine, const Description& p) {
  const Maker make{engine.get(), IsBackward(p) ? nullptr : p.attributes.get()};
  const Parts t{p};
  const auto kind = IsBackward(p) || p.parameters.count("training") ? dnnl_forward_training : dnnl_forward_inference;
  const auto src = t("src"), weights = t("weights"), bias = t("bias"), dst = t("dst");

  if (t.name == "convolution" || t.name == "deconvolution") {
    const auto create = t.name == "convolution" ? dnnl_convolution_forward_primitive_desc_create
                                                : dnnl_deconvolution_forward_primitive_desc_create;
    return make(create, kind, t.algorithm, src, weights, bias, dst, t.strides, t.dilations, t.before, t.after);
  }
  if (t.name == "innerProduct")
    return make(dnnl_inner_product_forward_primitive_desc_create, kind, src, weights, bias, dst);
  if (t.name == "rnn") return DescribeRecurrent(make, p, kind);
  if (t.name == "matmul") return make(dnnl_matmul_primitive_desc_create, src, weights, bias, dst);
  if (t.name == "pooling") {
    return make(dnnl_pooling_forward_primitive_desc_create, kind, t.algorithm, src, dst, t.strides, t.kernel,
                t.dilations, t.before, t.after);
  }
  if (t.name == "eltwise") {
    return make(dnnl_eltwise_forward_primitive_desc_create, kind, t.algorithm, src, dst, p.Real("alpha"),
                p.Real("beta"));
  }
  if (t.name == "softmax") {
    return make(dnnl_softmax_forward_primitive_desc_create, kind, t.algorithm, src, dst, p.Integer("axis"));
  }
  if (t.name == "batchNorm") {
    return make(dnnl_batch_normalization_forward_primitive_desc_create, kind, src, dst, p.Real("epsilon"),
                p.Integer("flags"));
  }
  if (t.name == "groupNorm") {
    return make(dnnl_group_normalization_forward_primitive_desc_create, kind, src, dst, p.Integer("groups"),
                p.Real("epsilon"), p.Integer("flags"));
  }
  if (t.name == "layerNorm") {
    return make(dnnl_layer_normalization_forward_primitive_desc_create_v2, kind, src, dst, t("variance"),
                t.AffineType(), p.Real("epsilon"), p.Integer("flags"));
  }
  if (t.name == "lrn") {
    return make(dnnl_lrn_forward_primitive_desc_create, kind, t.algorithm, src, dst, p.Integer("localSize"),
                p.Real("alpha"), p.Real("beta"), p.Real("k"));
  }
  if (t.name == "prelu") return make(dnnl_prelu_forward_primitive_desc_create, kind, src, weights, dst);
  if (t.name == "resampling") {
    return make(dnnl_resampling_forward_primitive_desc_create, kind, t.algorithm, nullptr, src, dst);
  }
  if (t.name == "shuffle") {
    return make(dnnl_shuffle_forward_primitive_desc_create, kind, src, dst, p.Integer("axis"), p.Integer("groupSize"));
  }
  if (t.name == "binary") {
    return make(dnnl_binary_primitive_desc_create_v2, t.algorithm, t("src0"), t("src1"), t("src2"), dst);
  }
  if (t.name == "reduction") {
    return make(dnnl_reduction_primitive_desc_create, t.algorithm, src, dst, p.Real("p"), p.Real("epsilon"));
  }
  const auto sources = t.Sources();
  if (t.name == "concat") {
    return make(dnnl_concat_primitive_desc_create, dst, sources.size(), p.Integer("axis"), sources.data());
  }
  if (t.name == "sum") {
    return make(dnnl_sum_primitive_desc_create, dst, sources.size(), p.Reals("factors").data(), sources.data());
  }
  if (t.name != "reorder") throw std::invalid_argument("no operation " + t.name);
  dnnl_primitive_desc_t made;
  Check(dnnl_reorder_primitive_desc_create(&made, src, make.engine, dst, make.engine, make.attributes));
  return Maker::Own(made);
}

dnnl::primitive_desc DescribeBackward(const dnnl::engine& engine, const Description& p,
                                      const dnnl::primitive_desc& forward) {
  const Maker make{engine.get(), p.attributes.get()};
  const Parts t{p};
  const auto hint = forward.get();
  const auto src = t("src"), weights = t("weights"), bias = t("bias"), dst = t("dst");
  const bool is_for_weights = p.Word("backward") == "Weights";
  const auto kind = p.Tensor("diffScale") || p.Tensor("diffShift") ? dnnl_backward : dnnl_backward_data;

  if (t.name == "convolution" || t.name == "deconvolution") {
    const bool is_plain = t.name == "convolution";
    if (is_for_weights) {
      return make(is_plain ? dnnl_convolution_backward_weights_primitive_desc_create
                           : dnnl_deconvolution_backward_weights_primitive_desc_create,
                  t.algorithm, src, weights, bias, dst, t.strides, t.dilations, t.before, t.after, hint);
    }
    return make(is_plain ? dnnl_convolution_backward_data_primitive_desc_create
                         : dnnl_deconvolution_backward_data_primitive_desc_create,
                t.algorithm, src, weights, dst, t.strides, t.dilations, t.before, t.after, hint);
  }
  if (t.name == "innerProduct") {
    return is_for_weights
               ? make(dnnl_inner_product_backward_weights_primitive_desc_create, src, weights, bias, dst, hint)
               : make(dnnl_inner_product_backward_data_primitive_desc_create, src, weights, dst, hint);
  }
  if (t.name == "rnn") return DescribeRecurrentBackward(make, p, hint);
  if (t.name == "pooling") {
    return make(dnnl_pooling_backward_primitive_desc_create, t.algorithm, src, dst, t.strides, t.kernel, t.dilations,
                t.before, t.after, hint);
  }
  if (t.name == "eltwise") {
    return make(dnnl_eltwise_backward_primitive_desc_create, t.algorithm, src, dst, src, p.Real("alpha"),
                p.Real("beta"), hint);
  }
  if (t.name == "softmax") {
    return make(dnnl_softmax_backward_primitive_desc_create, t.algorithm, src, dst, dst, p.Integer("axis"), hint);
  }
  if (t.name == "batchNorm") {
    return make(dnnl_batch_normalization_backward_primitive_desc_create, kind, src, dst, src, p.Real("epsilon"),
                p.Integer("flags"), hint);
  }
  if (t.name == "groupNorm") {
    return make(dnnl_group_normalization_backward_primitive_desc_create, kind, src, dst, src, p.Integer("groups"),
                p.Real("epsilon"), p.Integer("flags"), hint);
  }
  if (t.name == "layerNorm") {
    return make(dnnl_layer_normalization_backward_primitive_desc_create_v2, kind, src, dst, src, t("variance"),
                t.AffineType(), t.AffineType(), p.Real("epsilon"), p.Integer("flags"), hint);
  }
  if (t.name == "lrn") {
    return make(dnnl_lrn_backward_primitive_desc_create, t.algorithm, src, dst, src, p.Integer("localSize"),
                p.Real("alpha"), p.Real("beta"), p.Real("k"), hint);
  }
  if (t.name == "prelu") return make(dnnl_prelu_backward_primitive_desc_create, src, weights, src, weights, dst, hint);
  if (t.name == "resampling") {
    return make(dnnl_resampling_backward_primitive_desc_create, t.algorithm, nullptr, src, dst, hint);
  }
  if (t.name != "shuffle") throw std::invalid_argument("no backward pass of " + t.name);
  return make(dnnl_shuffle_backward_primitive_desc_create, src, dst, p.Integer("axis"), p.Integer("groupSize"), hint);
}
