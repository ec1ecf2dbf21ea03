// Reads a description's entries, and turns those of attributes into oneDNN's.
#include "description.h"

namespace {

void ReadPostOp(Words& words, dnnl_post_ops_t chain) {
  const auto kind = words.Word();
  if (kind == "sum") {
    const float scale = words.Real();
    const int zero_point = words.Integer();
    Check(dnnl_post_ops_append_sum(chain, scale, zero_point, words.Type()));
  } else if (kind == "eltwise") {
    const auto algorithm = ParseAlgorithm(words.Word());
    const float alpha = words.Real();
    Check(dnnl_post_ops_append_eltwise(chain, algorithm, alpha, words.Real()));
  } else if (kind == "binary") {
    const auto algorithm = ParseAlgorithm(words.Word());
    const auto operand = words.Tensor();
    const auto condition = algorithm == dnnl_binary_select ? words.Tensor() : memory::desc();
    Check(dnnl_post_ops_append_binary_v2(chain, algorithm, operand.get(), condition.get()));
  } else if (kind == "prelu") {
    Check(dnnl_post_ops_append_prelu(chain, words.Integer()));
  } else if (kind == "depthwise") {
    const dnnl_data_type_t types[] = {words.Type(), words.Type(), words.Type()};
    const auto window = words.List();
    Check(dnnl_post_ops_append_dw(chain, types[0], types[1], types[2], window.at(0), window.at(1), window.at(2)));
  } else {
    throw std::invalid_argument("no post-op " + kind);
  }
}

void ReadAttribute(const std::string& kind, Words& words, dnnl_primitive_attr_t attributes) {
  if (kind == "scales" || kind == "zeroPoints") {
    const int argument = words.Integer();
    const int mask = words.Integer();
    const auto type = words.Type();
    const auto groups = words.List();
    const auto mode = Parse<dnnl_quantization_mode_t, dnnl_quantization_mode2str, 8>(words.Word());
    Check(
        kind == "scales"
            ? dnnl_primitive_attr_set_scales_v3(attributes, argument, mask, groups.size(), groups.data(), type, 0, mode)
            : dnnl_primitive_attr_set_zero_points(attributes, argument, mask, groups.size(), groups.data(), type));
  } else if (kind == "fpmath") {
    const auto mode = Parse<dnnl_fpmath_mode_t, dnnl_fpmath_mode2str, 8>(words.Word());
    Check(dnnl_primitive_attr_set_fpmath_mode_v2(attributes, mode, words.Integer()));
  } else if (kind == "accumulation") {
    const auto mode = Parse<dnnl_accumulation_mode_t, dnnl_accumulation_mode2str, 8>(words.Word());
    Check(dnnl_primitive_attr_set_accumulation_mode(attributes, mode));
  } else if (kind == "dropout") {
    Check(dnnl_primitive_attr_set_dropout(attributes, words.Tensor().get()));
  } else if (kind == "stateQuantization") {
    const float scale = words.Real();
    Check(dnnl_primitive_attr_set_rnn_data_qparams(attributes, scale, words.Real()));
  } else if (kind == "weightsScales" || kind == "weightsProjectionScales") {
    const int mask = words.Integer();
    std::vector<float> scales(words.Integer());
    for (auto& scale : scales) scale = words.Real();
    const auto set = kind == "weightsScales" ? dnnl_primitive_attr_set_rnn_weights_qparams
                                             : dnnl_primitive_attr_set_rnn_weights_projection_qparams;
    Check(set(attributes, scales.size(), mask, scales.data()));
  } else if (kind == "rounding") {
    Check(dnnl_primitive_attr_set_rounding(attributes, words.Integer(), dnnl_rounding_mode_stochastic));
  } else {
    throw std::invalid_argument("no entry " + kind);
  }
}

}  // namespace

Description ReadDescription(Words& words) {
  Description description;
  description.operation = words.Word();
  dnnl::post_ops chain;
  while (words.HasMore()) {
    const auto kind = words.Word();
    if (kind == "tensor") {
      const auto name = words.Word();
      description.tensors[name] = words.Tensor();
    } else if (kind == "parameter") {
      auto& values = description.parameters[words.Word()];
      for (auto left = words.Integer(); left > 0; left--) values.push_back(words.Word());
    } else if (kind == "argument") {
      description.arguments.push_back(
          {static_cast<int>(words.Integer()), static_cast<int>(words.Integer()), words.Tensor(), words.Word()});
    } else if (kind == "postOp") {
      ReadPostOp(words, chain.get());
    } else {
      ReadAttribute(kind, words, description.attributes.get());
    }
  }
  description.attributes.set_post_ops(chain);
  return description;
}
