// Describes a tensor to the copy engine, for the buffers and sizes of one launch.
#pragma once

#include <bit>

#include "calls.h"
#include "tsdnn/device.h"

namespace tsdnn::cuda {

inline constexpr size_t kMostTensorAxes = 5;

// `arguments` are the buffers' addresses and then the scalars. An empty tensor, which no box uses, stays zeros.
inline CUtensorMap EncodeTensorMap(const TensorMap& map, std::span<const uint64_t> arguments, size_t buffer_count) {
  const auto resolve = [&](Quantity size) -> uint64_t {
    return size.is_size ? arguments[buffer_count + size.value] : size.value;
  };
  const size_t rank = map.sizes.size();
  uint64_t sizes[kMostTensorAxes] = {}, strides[kMostTensorAxes] = {};
  uint32_t box[kMostTensorAxes] = {}, steps[kMostTensorAxes] = {1, 1, 1, 1, 1};
  CUtensorMap encoded{};
  for (size_t axis = 0; axis < rank; axis++) {
    sizes[axis] = resolve(map.sizes[axis]);
    if (sizes[axis] == 0) return encoded;
    box[axis] = map.box[axis];
    if (axis > 0) strides[axis - 1] = resolve(map.strides[axis - 1]) * map.element_bytes;
  }
  void* start = reinterpret_cast<void*>(arguments[map.buffer] + resolve(map.offset) * map.element_bytes);
  // The driver numbers unsigned types from 1 byte, and swizzles from lines of 16 bytes, each twice the one before.
  const int type = map.rounds ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
                              : CU_TENSOR_MAP_DATA_TYPE_UINT8 + std::countr_zero(map.element_bytes);
  const int swizzle = CU_TENSOR_MAP_SWIZZLE_NONE + std::countr_zero(box[0] * map.element_bytes / 16);
  if (map.window.empty()) {
    Check(Cu().cuTensorMapEncodeTiled(&encoded, type, rank, start, sizes, strides, box, steps,
                                      CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                                      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
          "describe a tensor");
    return encoded;
  }
  int firsts[kMostTensorAxes] = {}, overhangs[kMostTensorAxes] = {};
  for (size_t axis = 0; axis < map.window.size(); axis++) {
    firsts[axis] = map.window[axis].first;
    overhangs[axis] = map.window[axis].overhang;
    steps[axis + 1] = map.window[axis].step;
  }
  Check(Cu().cuTensorMapEncodeIm2col(&encoded, type, rank, start, sizes, strides, firsts, overhangs, box[0], box[1],
                                     steps, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                                     CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
        "describe a tensor");
  return encoded;
}

}  // namespace tsdnn::cuda
