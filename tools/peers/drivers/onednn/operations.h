// From a description to oneDNN's primitive descriptor.
#pragma once

#include "description.h"

// Calls one of oneDNN's functions that make a primitive descriptor, all of which end in the attributes.
struct Maker {
  dnnl_engine_t engine;
  const_dnnl_primitive_attr_t attributes;

  template <typename Create, typename... Arguments>
  dnnl::primitive_desc operator()(Create create, Arguments... arguments) const {
    dnnl_primitive_desc_t made;
    Check(create(&made, engine, arguments..., attributes));
    return Own(made);
  }

  static dnnl::primitive_desc Own(dnnl_primitive_desc_t made) {
    dnnl::primitive_desc descriptor;
    descriptor.reset(made);
    return descriptor;
  }
};

// The forward pass: the problem itself, or else the one whose gradient it is.
dnnl::primitive_desc DescribeForward(const dnnl::engine& engine, const Description& description);

dnnl::primitive_desc DescribeBackward(const dnnl::engine& engine, const Description& description,
                                      const dnnl::primitive_desc& forward);

dnnl::primitive_desc DescribeRecurrent(const Maker& make, const Description& description, dnnl_prop_kind_t kind);

dnnl::primitive_desc DescribeRecurrentBackward(const Maker& make, const Description& description,
                                               const_dnnl_primitive_desc_t hint);

inline bool IsBackward(const Description& description) { return description.parameters.count("backward") > 0; }
