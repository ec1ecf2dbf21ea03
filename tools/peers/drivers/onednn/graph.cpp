// Builds and runs a GraphProblem. It knows the ops of attention and of MLPs.
#include "graph.h"

namespace {

using dnnl::graph::logical_tensor;
using dnnl::graph::op;
using dnnl::graph::tensor;

#define NAMED(scope, name) {#name, scope::name}

const std::map<std::string, op::kind> kKinds = {
    NAMED(op::kind, Add),          NAMED(op::kind, Dequantize),    NAMED(op::kind, Divide),
    NAMED(op::kind, Dropout),      NAMED(op::kind, End),           NAMED(op::kind, Exp),
    NAMED(op::kind, GELU),         NAMED(op::kind, GenIndex),      NAMED(op::kind, GreaterEqual),
    NAMED(op::kind, MatMul),       NAMED(op::kind, Multiply),      NAMED(op::kind, Quantize),
    NAMED(op::kind, ReLU),         NAMED(op::kind, ReduceSum),     NAMED(op::kind, Reorder),
    NAMED(op::kind, Select),       NAMED(op::kind, Sigmoid),       NAMED(op::kind, SoftMax),
    NAMED(op::kind, Subtract),     NAMED(op::kind, StaticReshape), NAMED(op::kind, StaticTranspose),
    NAMED(op::kind, Tanh),         NAMED(op::kind, TypeCast),      NAMED(op::kind, DynamicDequantize)};

const std::map<std::string, op::attr> kAttributes = {
    NAMED(op::attr, accumulation_mode), NAMED(op::attr, auto_broadcast), NAMED(op::attr, axes),
    NAMED(op::attr, axis),              NAMED(op::attr, group_shape),    NAMED(op::attr, keep_dims),
    NAMED(op::attr, mode),              NAMED(op::attr, order),          NAMED(op::attr, qtype),
    NAMED(op::attr, scales),            NAMED(op::attr, shape),          NAMED(op::attr, special_zero),
    NAMED(op::attr, transpose_a),       NAMED(op::attr, transpose_b),    NAMED(op::attr, zps)};

const std::map<std::string, logical_tensor::property_type> kProperties = {
    NAMED(logical_tensor::property_type, variable), NAMED(logical_tensor::property_type, constant),
    NAMED(logical_tensor::property_type, host_scalar)};

const std::map<std::string, dnnl::fpmath_mode> kFpmathModes = {
    NAMED(dnnl::fpmath_mode, strict), NAMED(dnnl::fpmath_mode, bf16), NAMED(dnnl::fpmath_mode, f16),
    NAMED(dnnl::fpmath_mode, tf32), NAMED(dnnl::fpmath_mode, any)};

template <typename Value>
Value Find(const std::map<std::string, Value>& table, const std::string& name) {
  const auto found = table.find(name);
  if (found == table.end()) throw std::invalid_argument("this driver has no " + name);
  return found->second;
}

std::vector<logical_tensor> ReadTensors(Words& words) {
  std::vector<logical_tensor> tensors;
  for (auto left = words.Integer(); left > 0; left--) {
    const auto id = words.Integer();
    const auto name = words.Word();
    const auto type = name == "boolean" ? dnnl_boolean : Parse<dnnl_data_type_t, dnnl_dt2str, 32>(name);
    const auto shape = words.List();
    const auto strides = words.List();
    tensors.emplace_back(id, static_cast<logical_tensor::data_type>(type), shape, strides,
                         Find(kProperties, words.Word()));
  }
  return tensors;
}

void ReadAttribute(Words& words, op& target) {
  const auto name = Find(kAttributes, words.Word());
  const auto type = words.Word();
  if (type == "bool") {
    target.set_attr(name, words.Integer() != 0);
  } else if (type == "s64") {
    target.set_attr(name, words.Integer());
  } else if (type == "f32") {
    target.set_attr(name, words.Real());
  } else if (type == "s64[]") {
    target.set_attr(name, words.List());
  } else if (type == "f32[]") {
    std::vector<float> values(words.Integer());
    for (auto& value : values) value = words.Real();
    target.set_attr(name, values);
  } else {
    target.set_attr(name, words.Word());
  }
}

}  // namespace

GraphProblem::GraphProblem(dnnl::stream& stream, Words& description) : stream_(stream) {
  // As on tsdnn's side, constant weights are packed once.
  dnnl::graph::set_constant_tensor_cache_capacity(dnnl::engine::kind::cpu, SIZE_MAX >> 20);
  dnnl::graph::graph graph(dnnl::engine::kind::cpu);
  const auto fpmath = Find(kFpmathModes, description.Word());
  graph.set_fpmath_mode(fpmath, fpmath != dnnl::fpmath_mode::strict);
  for (size_t id = 0; description.HasMore(); id++) {
    op added(id, Find(kKinds, description.Word()));
    added.add_inputs(ReadTensors(description));
    added.add_outputs(ReadTensors(description));
    for (auto left = description.Integer(); left > 0; left--) ReadAttribute(description, added);
    graph.add_op(added);
  }
  graph.finalize();
  for (const auto& partition : graph.get_partitions()) {
    const auto inputs = partition.get_input_ports(), outputs = partition.get_output_ports();
    // End is a partition of its own.
    if (outputs.empty()) continue;
    if (!partition.is_supported()) throw std::runtime_error("a partition is not supported");
    Step step{partition.compile(inputs, outputs, stream.get_engine())};
    for (const auto& input : inputs) step.inputs.push_back(TensorOf(input));
    for (const auto& output : outputs) step.outputs.push_back(TensorOf(output));
    steps_.push_back(step);
  }
}

tensor GraphProblem::TensorOf(const logical_tensor& described) {
  const auto id = described.get_id();
  if (tensors_.count(id)) return tensors_.at(id);
  auto& pattern = patterns_[id] = ReadFile(std::to_string(id));
  if (described.get_property_type() == logical_tensor::property_type::host_scalar) {
    return tensors_[id] = tensor::make_scalar_tensor(described, pattern.data());
  }
  const tensor made(described, stream_.get_engine());
  Repeat(pattern, made.get_data_handle(), described.get_mem_size());
  return tensors_[id] = made;
}

void GraphProblem::Enqueue() {
  for (const auto& step : steps_) step.compiled.execute(stream_, step.inputs, step.outputs);
}
