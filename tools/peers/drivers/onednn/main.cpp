// Native oneDNN's side of a race or a comparison. src/side.ts has the protocol. Beside it, `save ID` puts an argument's
// row-major elements in place of the file that they came from. Files are in the folder that the command line names.
// `graph DESCRIPTION` loads a graph in place of a primitive.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <sstream>

#include "graph.h"
#include "operations.h"

namespace {

constexpr int kAnswerDescriptor = 3;

// A primitive with its arguments, each already in the layout that it chose.
class Problem {
 public:
  Problem(dnnl::stream& stream, Description description) : stream_(stream), description_(std::move(description)) {
    const auto engine = stream.get_engine();
    const auto forward = DescribeForward(engine, description_);
    descriptor_ = IsBackward(description_) ? DescribeBackward(engine, description_, forward) : forward;
    // Without arguments, the only question is whether oneDNN takes the problem.
    if (description_.arguments.empty()) return;
    primitive_ = dnnl::primitive(descriptor_);
    memories_ = Load(descriptor_);
    if (IsBackward(description_) && memories_.count(DNNL_ARG_WORKSPACE)) {
      auto earlier = Load(forward);
      earlier.try_emplace(DNNL_ARG_DST, forward.dst_desc(), engine);
      dnnl::primitive(forward).execute(stream, earlier);
      stream.wait();
      memories_[DNNL_ARG_WORKSPACE] = earlier.at(DNNL_ARG_WORKSPACE);
    }
    for (const auto& [id, memory] : memories_) arguments_.push_back({id, memory.get()});
  }

  std::string Implementation() const { return descriptor_.impl_info_str(); }

  // It calls the C API, because the C++ one copies the arguments on every call.
  void Enqueue() {
    Check(dnnl_primitive_execute(primitive_.get(true), stream_.get(), arguments_.size(), arguments_.data()));
  }

  void Save(int id) {
    for (const auto& argument : description_.arguments) {
      if (argument.id != id) continue;
      const auto plain = Convert(memories_.at(id), argument.plain);
      std::ofstream(argument.file, std::ios::binary).write(BytesOf(plain), argument.plain.get_size());
    }
  }

 private:
  using Memories = std::unordered_map<int, memory>;

  static char* BytesOf(const memory& held) { return static_cast<char*>(held.get_data_handle()); }

  // The descriptor knows no layouts for attributes' arguments, which are plain.
  Memories Load(const dnnl::primitive_desc& descriptor) {
    Memories memories;
    const auto engine = stream_.get_engine();
    for (const auto& [id, buffer, plain, file] : description_.arguments) {
      const memory filled(plain, engine);
      const size_t size = plain.get_size();
      Repeat(ReadFile(file), BytesOf(filled), size);
      const auto layout = descriptor.query_md(dnnl::query::exec_arg_md, id);
      if (layout.get_format_kind() == memory::format_kind::sparse) {
        const auto& sparse = memories.try_emplace(id, layout, engine).first->second;
        std::copy_n(BytesOf(filled), size, static_cast<char*>(sparse.get_data_handle(buffer)));
      } else {
        memories[id] = layout.get_dims() == plain.get_dims() ? Convert(filled, layout) : filled;
      }
    }
    const auto workspace = descriptor.workspace_desc();
    if (!workspace.is_zero()) memories[DNNL_ARG_WORKSPACE] = memory(workspace, engine);
    return memories;
  }

  memory Convert(memory from, const memory::desc& layout) {
    if (from.get_desc() == layout) return from;
    memory to(layout, stream_.get_engine());
    dnnl::reorder(from, to).execute(stream_, from, to);
    stream_.wait();
    return to;
  }

  dnnl::stream& stream_;
  const Description description_;
  dnnl::primitive_desc descriptor_;
  dnnl::primitive primitive_;
  Memories memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
};

// Gives the milliseconds a run.
template <typename Loaded>
double RunBatch(dnnl::stream& stream, Loaded& loaded, long count) {
  const auto start = std::chrono::steady_clock::now();
  for (long run = 0; run < count; run++) loaded.Enqueue();
  stream.wait();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / count;
}

}  // namespace

int main(int count, char** args) {
  if (count > 1) std::filesystem::current_path(args[1]);
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  std::optional<Problem> problem;
  std::optional<GraphProblem> graph;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream text(line);
    Words request(text);
    try {
      const auto command = request.Word();
      if (command == "graph") {
        dprintf(kAnswerDescriptor, "ok %s\n", graph.emplace(stream, request).Implementation().c_str());
      } else if (command == "load") {
        graph.reset();
        dprintf(kAnswerDescriptor, "ok %s\n",
                problem.emplace(stream, ReadDescription(request)).Implementation().c_str());
      } else if (command == "save") {
        problem.value().Save(request.Integer());
        dprintf(kAnswerDescriptor, "ok saved\n");
      } else {
        const auto runs = request.Integer();
        dprintf(kAnswerDescriptor, "ok %.9g\n",
                graph ? RunBatch(stream, *graph, runs) : RunBatch(stream, problem.value(), runs));
      }
    } catch (const std::exception& error) {
      dprintf(kAnswerDescriptor, "error %s\n", error.what());
    }
  }
}
