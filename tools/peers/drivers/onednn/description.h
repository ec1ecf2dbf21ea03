// A problem as src/onednn/description.ts writes it: entries of words, in which a list starts with its length.
#pragma once

#include <oneapi/dnnl/dnnl_debug.h>

#include <fstream>
#include <istream>
#include <map>
#include <oneapi/dnnl/dnnl.hpp>
#include <stdexcept>
#include <string>
#include <vector>

using dnnl::memory;

// oneDNN prints its enumerations but does not parse them. Every value is below `kLimit`.
template <typename Enum, const char* (*kPrint)(Enum), int kLimit>
Enum Parse(const std::string& name) {
  static const auto values = [] {
    std::map<std::string, Enum> found;
    for (int number = 0; number < kLimit; number++)
      found.emplace(kPrint(static_cast<Enum>(number)), static_cast<Enum>(number));
    return found;
  }();
  const auto value = values.find(name);
  if (value == values.end()) throw std::invalid_argument("it has no " + name);
  return value->second;
}

inline dnnl_alg_kind_t ParseAlgorithm(const std::string& name) {
  return Parse<dnnl_alg_kind_t, dnnl_alg_kind2str, 0x30100>(name);
}

inline void Check(dnnl_status_t status) {
  if (status != dnnl_success) throw std::runtime_error(dnnl_status2str(status));
}

inline std::string ReadFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// An empty pattern leaves the bytes as they are.
inline void Repeat(const std::string& pattern, void* target, size_t size) {
  for (size_t at = 0; at < size && !pattern.empty(); at += pattern.size())
    pattern.copy(static_cast<char*>(target) + at, size - at);
}

class Words {
 public:
  explicit Words(std::istream& stream) : stream_(stream) {}

  bool HasMore() { return !(stream_ >> std::ws).eof(); }

  std::string Word() {
    std::string word;
    if (!(stream_ >> word)) throw std::invalid_argument("the description ends too soon");
    return word;
  }

  float Real() { return std::stod(Word()); }
  memory::dim Integer() { return std::stoll(Word()); }
  dnnl_data_type_t Type() { return Parse<dnnl_data_type_t, dnnl_dt2str, 32>(Word()); }

  memory::dims List() {
    memory::dims values;
    for (auto left = Integer(); left > 0; left--) values.push_back(Integer());
    return values;
  }

  // A type, a shape, and a tag, or `strides` with a list, or an encoding with the number of entries.
  memory::desc Tensor() {
    const auto type = static_cast<memory::data_type>(Type());
    const auto shape = List();
    const auto tag = Word();
    if (tag == "strides") return {shape, type, List()};
    constexpr auto kIndex = memory::data_type::s32;
    if (tag == "csr") return memory::desc::csr(shape, type, Integer(), kIndex, kIndex);
    if (tag == "coo") return memory::desc::coo(shape, type, Integer(), kIndex);
    const auto format = Parse<dnnl_format_tag_t, dnnl_fmt_tag2str, dnnl_format_tag_last>(tag);
    return {shape, type, static_cast<memory::format_tag>(format)};
  }

 private:
  std::istream& stream_;
};

// The values of one argument: a file of row-major elements, which is repeated if it is too short.
struct Argument {
  int id;
  // Which of a sparse tensor's buffers.
  int buffer;
  memory::desc plain;
  std::string file;
};

struct Description {
  std::string operation;
  std::map<std::string, memory::desc> tensors;
  std::map<std::string, std::vector<std::string>> parameters;
  std::vector<Argument> arguments;
  dnnl::primitive_attr attributes;

  // Null if there is none, which is how oneDNN's C functions take an absent tensor.
  const_dnnl_memory_desc_t Tensor(const std::string& name) const {
    const auto found = tensors.find(name);
    return found == tensors.end() ? nullptr : found->second.get();
  }

  const std::string& Word(const std::string& name) const { return parameters.at(name).at(0); }
  float Real(const std::string& name) const { return std::stod(Word(name)); }
  int Integer(const std::string& name) const { return std::stoi(Word(name)); }

  std::vector<float> Reals(const std::string& name) const {
    std::vector<float> values;
    for (const auto& word : parameters.at(name)) values.push_back(std::stod(word));
    return values;
  }

  // Empty if there is none.
  memory::dims List(const std::string& name) const {
    if (!parameters.count(name)) return {};
    const auto values = Reals(name);
    return {values.begin(), values.end()};
  }
};

Description ReadDescription(Words& words);
