// Native oneDNN's side of a race. src/side.ts has the protocol, and src/races/onednn.ts writes the descriptions.
#include <oneapi/dnnl/dnnl_debug.h>

#include <chrono>
#include <cstdio>
#include <iostream>
#include <oneapi/dnnl/dnnl.hpp>
#include <optional>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using dnnl::memory;

constexpr int kAnswerDescriptor = 3;
constexpr auto kFloat = memory::data_type::f32;
// Above the number of every eltwise and binary algorithm.
constexpr int kAlgorithmLimit = 0x20000;

class Description {
 public:
  explicit Description(std::istream& words) : words_(words) {}

  std::string Word() {
    std::string word;
    if (!(words_ >> word)) throw std::invalid_argument("the description ends too soon");
    return word;
  }

  float Real() { return std::stof(Word()); }
  memory::dim Integer() { return std::stoll(Word()); }

  memory::dims List() {
    memory::dims values;
    for (auto left = Integer(); left > 0; left--) values.push_back(Integer());
    return values;
  }

  memory::desc Tensor() {
    const auto shape = List();
    const auto strides = List();
    if (shape.empty()) return {};
    return strides.empty() ? memory::desc(shape, kFloat, memory::format_tag::any)
                           : memory::desc(shape, kFloat, strides);
  }

  // oneDNN prints its algorithms' names but does not parse them.
  dnnl::algorithm Algorithm(const std::string& family) {
    const auto name = family + "_" + Word();
    for (int number = 0; number < kAlgorithmLimit; number++) {
      if (name == dnnl_alg_kind2str(static_cast<dnnl_alg_kind_t>(number))) return static_cast<dnnl::algorithm>(number);
    }
    throw std::invalid_argument("no algorithm " + name);
  }

 private:
  std::istream& words_;
};

memory::desc RowMajor(const memory::dims& shape) { return {shape, kFloat, memory::dims()}; }

// A primitive with random arguments, each already in the layout that it chose.
class Problem {
 public:
  Problem(dnnl::stream& stream, Description description) : stream_(stream) {
    const auto driver = description.Word();
    const auto src = description.Tensor();
    const auto weights = description.Tensor();
    const auto bias = description.Tensor();
    const auto dst = description.Tensor();
    dnnl::primitive_attr attributes;
    attributes.set_post_ops(ReadPostOps(description));

    const auto engine = stream.get_engine();
    if (driver == "matmul") {
      descriptor_ = dnnl::matmul::primitive_desc(engine, src, weights, bias, dst, attributes);
    } else if (driver == "conv") {
      const auto strides = description.List();
      const auto dilations = description.List();
      const auto padding = description.List();
      const auto padding_end = description.List();
      descriptor_ = dnnl::convolution_forward::primitive_desc(
          engine, dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct, src, weights, bias, dst,
          strides, dilations, padding, padding_end, attributes);
    } else {
      throw std::invalid_argument("no driver " + driver);
    }
    primitive_ = dnnl::primitive(descriptor_);
    for (const int argument : queried_arguments_) {
      const auto layout = descriptor_.query_md(dnnl::query::exec_arg_md, argument);
      if (!layout.is_zero()) AddArgument(argument, layout);
    }
  }

  std::string Implementation() const { return descriptor_.impl_info_str(); }

  // Gives the milliseconds a run. It calls the C API, because the C++ one copies the arguments on every call.
  double RunBatch(long count) {
    const auto start = std::chrono::steady_clock::now();
    for (long run = 0; run < count; run++) {
      const auto status = dnnl_primitive_execute(primitive_.get(), stream_.get(), arguments_.size(), arguments_.data());
      dnnl::error::wrap_c_api(status, "could not run the primitive");
    }
    stream_.wait();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / count;
  }

 private:
  dnnl::post_ops ReadPostOps(Description& description) {
    dnnl::post_ops post_ops;
    for (auto left = description.Integer(); left > 0; left--) {
      const int position = DNNL_ARG_ATTR_MULTIPLE_POST_OP(post_ops.len());
      const auto kind = description.Word();
      if (kind == "sum") {
        post_ops.append_sum(description.Real());
      } else if (kind == "eltwise") {
        const auto algorithm = description.Algorithm(kind);
        const float alpha = description.Real();
        post_ops.append_eltwise(algorithm, alpha, description.Real());
      } else if (kind == "binary") {
        const auto algorithm = description.Algorithm(kind);
        post_ops.append_binary(algorithm, description.Tensor());
        queried_arguments_.push_back(position | DNNL_ARG_SRC_1);
      } else if (kind == "prelu") {
        const auto shape = description.List();
        int mask = 0;
        for (size_t axis = 0; axis < shape.size(); axis++) mask |= (shape[axis] > 1) << axis;
        post_ops.append_prelu(mask);
        AddArgument(position | DNNL_ARG_WEIGHTS, RowMajor(shape));
      } else {
        throw std::invalid_argument("no post-op " + kind);
      }
    }
    return post_ops;
  }

  // Fills a plain tensor and reorders it, so that a blocked layout's padding holds zeros.
  void AddArgument(int argument, const memory::desc& layout) {
    memory plain(RowMajor(layout.get_dims()), stream_.get_engine());
    auto* values = static_cast<float*>(plain.get_data_handle());
    const size_t count = plain.get_desc().get_size() / sizeof(float);
    std::minstd_rand generator(argument);
    std::uniform_real_distribution<float> uniform(-1, 1);
    for (size_t index = 0; index < count; index++) values[index] = uniform(generator);

    auto& laid_out = memories_.emplace_back(layout, stream_.get_engine());
    dnnl::reorder(plain, laid_out).execute(stream_, plain, laid_out);
    stream_.wait();
    arguments_.push_back({argument, laid_out.get()});
  }

  dnnl::stream& stream_;
  dnnl::primitive_desc descriptor_;
  dnnl::primitive primitive_;
  // The arguments whose layouts the primitive descriptor knows.
  std::vector<int> queried_arguments_{DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS, DNNL_ARG_DST};
  std::vector<memory> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
};

}  // namespace

int main() {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  std::optional<Problem> problem;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    Description request(words);
    try {
      if (request.Word() == "load") {
        dprintf(kAnswerDescriptor, "ok %s\n", problem.emplace(stream, request).Implementation().c_str());
      } else {
        dprintf(kAnswerDescriptor, "ok %.9g\n", problem.value().RunBatch(request.Integer()));
      }
    } catch (const std::exception& error) {
      dprintf(kAnswerDescriptor, "error %s\n", error.what());
    }
  }
}
